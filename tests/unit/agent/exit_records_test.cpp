#include "agent/linux/exit_records.hpp"

#include <linux/taskstats.h>

#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

TEST(Taskstats, ARecordIsReadAsTheKernelsHeaderLaysItOutOrRefusedWithTheReason) {
#if TASKSTATS_VERSION < 12 || TASKSTATS_VERSION == 15
  GTEST_SKIP() << "needs kernel headers with the usual layout";
#else
  taskstats stats{.version = 13,
                  .ac_flag = 0x21,
                  .cpu_run_virtual_total = 5,
                  .ac_comm = "job",
                  .ac_uid = 33,
                  .ac_pid = 7,
                  .ac_ppid = 6,
                  .ac_utime = 1,
                  .ac_stime = 2,
                  .ac_tgid = 7,
                  .ac_tgetime = 9};
  const std::span<const char> bytes(reinterpret_cast<const char*>(&stats), sizeof stats);
  const agent::ExitRecord record = agent::parse_taskstats(bytes).value();
  EXPECT_EQ(
      std::tuple(record.pid, record.parent, record.uid, record.name, record.cpu_ns, record.process_age_ns),
      std::tuple(7, 6, 33, "job", 5, 9000));
  EXPECT_TRUE(record.is_first_thread && record.is_last_thread && record.never_ran_exec);
  stats.cpu_run_virtual_total = 0;
  EXPECT_EQ(agent::parse_taskstats(bytes).value().cpu_ns, 3000);

  const auto refusal = [&](std::uint16_t version, std::size_t bytes_inserted) {
    stats.version = version;
    std::vector<char> record_bytes(bytes.begin(), bytes.end());
    record_bytes.insert(record_bytes.begin() + offsetof(taskstats, blkio_count), bytes_inserted, 0);
    return message_of<Error>([&] { agent::check_taskstats_layout(record_bytes, 7); });
  };
  EXPECT_CONTAINS(refusal(16, 0), "nothing was thrown");
  EXPECT_CONTAINS(refusal(11, 0), "Linux 5.19");
  EXPECT_CONTAINS(refusal(15, 16), "version 15, of early Linux 6.14");
  EXPECT_CONTAINS(refusal(20, 16), "version 20");
#endif
}

}  // namespace
}  // namespace hostwalk::test

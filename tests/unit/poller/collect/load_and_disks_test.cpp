#include "mibs/standard_oids.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

using Mounts = std::vector<std::string>;

class LoadAndDisks : public testing::Test {
 protected:
  void set_ticks(std::int64_t user, std::int64_t system, std::int64_t idle, std::int64_t wait,
                 std::int64_t steal) {
    for (const auto& [id, value] : {std::pair(mib::ssCpuRawUser, user),
                                    {mib::ssCpuRawSystem, system},
                                    {mib::ssCpuRawIdle, idle},
                                    {mib::ssCpuRawWait, wait},
                                    {mib::ssCpuRawSteal, steal}})
      host.mib.set(child(mib::systemStats, {id}), 0, counter(value));
  }
  PollRecord next_poll() {
    host.wait(60);
    return host.poll();
  }
  static Mounts mounts_of(const PollRecord& poll) {
    Mounts mounts;
    for (const FileSystemUse& each : poll.file_systems) mounts.push_back(each.mount);
    return mounts;
  }

  FakeHost host;
};

TEST_F(LoadAndDisks, TheSharesOfCpuTimeAreOfAllCpusAcrossAWrapAndARestartOfThePoller) {
  host.mib.set(mib::laLoadInt, 1, integer(325));
  set_ticks(0xFFFF'FF00, 100, 100, 100, 100);
  EXPECT_EQ(host.poll().load, Load{.load1 = 325});
  host.restart_poller();
  set_ticks(0xFFFF'FF00LL + 6000, 2500, 7300, 7300, 1300);
  EXPECT_EQ(next_poll().load, (Load{325, 2500, 1000, 3000, 500}));
}

TEST_F(LoadAndDisks, CountersThatStandStillOrGoBackGiveNoShares) {
  set_ticks(9000, 9000, 9000, 9000, 0);
  host.poll();
  EXPECT_EQ(next_poll().load, Load());
  set_ticks(10, 10, 20'000, 10, 0);
  EXPECT_EQ(next_poll().load, Load());
}

TEST_F(LoadAndDisks, ASystemThatCountsNoWaitOrStealHasThemUnknown) {
  host.mib.set(mib::sysDescr, 0, text("FreeBSD box 13.2-RELEASE"));
  host.mib.set(mib::sysObjectID, 0, object_id({1, 3, 6, 1, 4, 1, 8072, 3, 2, 8}));
  set_ticks(100, 100, 100, 0, 0);
  host.poll();
  set_ticks(6100, 100, 18'100, 0, 0);
  EXPECT_EQ(next_poll().load, (Load{.user = 2500, .system = 0}));
}

TEST_F(LoadAndDisks, PseudoRemovableAndRepeatedMountsAreLeftOut) {
  SubId index = 31;
  for (const char* mount : {"/srv/chroot/data", "/data", "/etc/hosts"})
    host.mib.set_storage(index++, 4, mount, 4096, 1000, 250);
  for (const char* mount :
       {"/", "/dev", "/dev/shm", "/run/user/0", "/sys/fs/cgroup", "/snap/core/1", "/dev/hd4", "/running"}) {
    host.mib.set_storage(index, 4, mount, 4096, 1000, static_cast<std::int64_t>(index));
    ++index;
  }
  host.mib.set_storage(60, 5, "A:\\", 512, 2880, 10);
  host.mib.set_storage(61, 7, "D:\\", 2048, 1000, 1000);
  host.mib.set_storage(62, 10, "/home", 4096, 5000, 10);
  host.mib.set_storage(63, 4, "/empty", 4096, 0, 0);
  const PollRecord poll = host.poll();
  EXPECT_EQ(mounts_of(poll), (Mounts{"/", "/data", "/dev/hd4", "/home", "/running"}));
  EXPECT_EQ(poll.file_systems.at(1), (FileSystemUse{"/data", 4000, 1000, 2500}));
}

TEST_F(LoadAndDisks, ASizeIsReadUnsignedAndOneThatHasWrappedIsUnknown) {
  host.mib.set_storage(31, 4, "/big", 4096, -1'610'629'377, 1'342'168'960);
  host.mib.set_storage(32, 4, "/saturated", 4096, INT32_MAX, 5);
  host.mib.set_storage(33, 4, "/wrapped", 8192, 186'914'868, 1'354'557'667);
  EXPECT_EQ(host.poll().file_systems,
            (std::vector<FileSystemUse>{
                {"/big", 2'684'337'919LL * 4, 1'342'168'960LL * 4, 5000}, {"/saturated"}, {"/wrapped"}}));
}

TEST_F(LoadAndDisks, RowsThatMoveKeepTheirFiguresAndANewLabelIsNoNewDrive) {
  host.mib.set_storage(31, 4, "C:\\ Label:  Serial Number 1848504c", 4096, 1000, 100);
  host.mib.set_storage(32, 4, "E:\\ Label:Data  Serial Number 1", 4096, 1000, 900);
  host.poll();
  host.mib.set_storage(32, 4, "D:\\ Label:New  Serial Number 2", 4096, 1000, 100);
  host.mib.set_storage(33, 4, "E:\\ Label:Logs  Serial Number 1", 4096, 1000, 950);
  const PollRecord poll = next_poll();
  EXPECT_EQ(mounts_of(poll), (Mounts{"C:\\", "D:\\", "E:\\"}));
  EXPECT_EQ(poll.file_systems.at(2).used_percent, 9500);
  EXPECT_EQ(poll.file_systems.at(2).trend_polls, 2);
}

TEST_F(LoadAndDisks, FiftyFileSystemsCostTwoRequests) {
  host.poll();
  next_poll();
  const std::size_t without = host.requests.size();
  for (int i = 0; i < 50; ++i) host.mib.set_storage(31 + i, 4, fmt::format("/disk{}", i), 4096, 1000, i);
  host.restart_poller();
  next_poll();
  EXPECT_EQ(next_poll().file_systems.size(), 50U);
  EXPECT_EQ(host.requests.size(), without + 2);
}

TEST_F(LoadAndDisks, ABrokenTableOfProcessorsHidesNeitherTheDisksNorTheProcLines) {
  host.mib.set_process(1, "init", 5, 100);
  host.mib.set_storage(31, 4, "/", 4096, 1000, 100);
  host.mib.set(mib::prNames, 1, text("init"));
  host.quirks.broken = mib::hrProcessorLoad;
  const PollRecord poll = host.poll();
  EXPECT_EQ(mounts_of(poll), Mounts{"/"});
  EXPECT_EQ(poll.limits.value().size(), 1U);
}

TEST_F(LoadAndDisks, AnAgentThatStallsOnItsDisksKeepsTheRestOfThePoll) {
  host.mib.set_process(1, "init", 5, 100);
  host.mib.set_storage(31, 4, "/", 4096, 1000, 100);
  host.poll();
  host.before_answer = [&] { host.down = host.asked_for(child(mib::hrStorageUsed, {31})) > 0; };
  const PollRecord poll = next_poll();
  EXPECT_EQ(poll.status, Status::ok);
  EXPECT_EQ(poll.listed, Listed::all);
  EXPECT_TRUE(poll.file_systems.empty());
  EXPECT_CONTAINS(poll.error, "its file systems are unknown");
}

}  // namespace
}  // namespace hostwalk::test

// The whole path of a reply: the codec, the walks, the names and the arithmetic, over three polls. A sound
// agent answers, and the input says how each packet is damaged on its way, so that the fuzzer starts deep
// inside.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <cstdlib>
#include <set>

#include "common/log.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/collect/host_poller.hpp"
#include "poller/snmp/pdu.hpp"
#include "poller/snmp/usm.hpp"
#include "tests/fuzz/fuzz_input.hpp"
#include "tests/support/sim_agent.hpp"
#include "tests/support/sim_pdu.hpp"

namespace hostwalk::test {
namespace {

TableMib small_host(bool with_our_agent) {
  TableMib mib;
  mib.set(mib::sysDescr, 0, text("Linux"));
  mib.set(mib::sysUpTime, 0, ticks(1000));
  mib.set(mib::hrSystemUptime, 0, ticks(100'000));
  mib.set_cpus(2);
  mib.set_storage(1, 2, "Physical memory", 1024, 1000, 500);
  mib.set_storage(10, 3, "Swap space", 1024, 1000, 500);
  mib.set_process(1, "init", 5, 10);
  mib.set_process(2, "a-name-that-is-", 50, 10);
  mib.set_process(3, "zombie", 5, 0);
  mib.set(mib::hrSWRunPath, 2, text("/a-name-that-is-long"));
  for (const SubId id : {5, 6, 14, 15, 20, 27})
    mib.set(child(mib::ucdMemory, {id}), 0, counter64(id == 5 || id == 20 ? 1000 : 100));
  for (const SubId id : {50, 52, 53}) mib.set(child(mib::systemStats, {id}), 0, counter(100));
  if (!with_our_agent) return mib;
  mib.set(mib::hwAgentVersion, 0, text("1"));
  for (SubId id = 1; id <= 8; ++id) {
    for (const Oid* group : {&mib::hwSnapshot, &mib::hwMemory, &mib::hwActivity})
      mib.set(child(*group, {id}), 0, counter64(1));
  }
  for (const Oid* column : {&kNameCount, &kNameCpuTime, &kNameRss})
    mib.cells[child(*column, string_index("db"))] = counter64(3);
  mib.set(mib::hwNodeTotal, 1, counter64(9));
  return mib;
}

class DamagingChannel : public snmp::Channel {
 public:
  explicit DamagingChannel(FuzzInput& input) : input_(input), mib_(small_host(input.flag())) {
    if (input.flag()) credentials_.version = snmp::Version::v1;
    if (input.flag()) quirks_.general_error_above = input.below(30);
    quirks_.ends_with_no_such_name = input.flag();
  }

  snmp::Task<snmp::Answer> ask(const snmp::Request& request, int /*tries*/) override {
    co_return answer(request);
  }
  bool is_v1() const override { return credentials_.version == snmp::Version::v1; }
  usage::Moment now() const override { return {1, clock_ms, clock_ms}; }
  snmp::Task<> pause(std::chrono::milliseconds /*length*/) override { co_return; }

  std::int64_t clock_ms = 1'000'000;

 private:
  snmp::Answer answer(const snmp::Request& request) {
    clock_ms += 10;
    SimResponse response = respond(mib_, request, is_v1(), quirks_).value_or(SimResponse{});
    if (!response.cells.empty() && input_.flag()) {
      SimValue& value = response.cells[input_.below(response.cells.size())].value;
      value =
          input_.flag() ? counter64(input_.number<std::int64_t>()) : integer(input_.number<std::int32_t>());
    }
    const snmp::Pdu pdu = snmp::request_pdu(request, 1);
    pdu->version = is_v1() ? SNMP_VERSION_1 : SNMP_VERSION_2c;
    pdu->community = static_cast<u_char*>(netsnmp_memdup("public", pdu->community_len = 6));
    turn_into_response(*pdu, response);
    snmp::Packet packet = snmp::build(*pdu);
    while (!packet.empty() && input_.flag()) packet[input_.below(packet.size())] = input_.number<u_char>();
    return {snmp::reply_id(packet) ? snmp::decode(packet, credentials_) : std::nullopt};
  }

  FuzzInput& input_;
  TableMib mib_;
  Quirks quirks_{.most_values = 30};
  snmp::Credentials credentials_;
};

void check(const PollRecord& poll) {
  if (poll.memory.used_kib && (poll.memory.used_kib < 0 || poll.memory.used_kib > poll.memory.total_kib))
    std::abort();
  std::set<std::string> names;
  for (const Sample& sample : poll.names) {
    if (!is_utf8(sample.label) || !names.insert(sample.label).second || sample.count() < 0 ||
        sample.mem_kib().value_or(0) < 0)
      std::abort();
    if (sample.cpu_cs() &&
        (sample.cpu_cs() < 0 || sample.cpu_cs() > poll.elapsed_cs.value_or(0) * poll.cpus.value_or(1024)))
      std::abort();
  }
}

/// A discovery report, whole and then damaged, and the input itself, for SNMPv3.
void feed_usm(FuzzInput& input) {
  static const snmp::Credentials credentials{
      snmp::Version::v3, "", "user", snmp::SecurityLevel::auth_priv, "SHA", "password", "AES", "password"};
  const snmp::Packet report{
      0x30, 0x52, 2,    1,    3,    0x30, 0x0D, 2,  1,    1, 2, 2, 5,    0xDC, 4, 1, 0, 2, 1,    3, 4,
      0x15, 0x30, 0x13, 4,    5,    0x80, 0,    0,  1,    4, 2, 1, 1,    2,    1, 9, 4, 0, 4,    0, 4,
      0,    0x30, 0x27, 4,    5,    0x80, 0,    0,  1,    4, 4, 0, 0xA8, 0x1C, 2, 1, 1, 2, 1,    0, 2,
      1,    0,    0x30, 0x11, 0x30, 0x0F, 6,    10, 0x2B, 6, 1, 6, 3,    15,   1, 1, 4, 0, 0x41, 1, 1};
  snmp::Usm usm(credentials);
  snmp::Packet damaged = report;
  while (input.flag()) damaged[input.below(damaged.size())] = input.number<u_char>();
  for (snmp::Packet packet : {damaged, report, damaged, input.rest()}) {
    if (!snmp::reply_id(packet)) continue;
    // Without the keys, nothing can pass for a response.
    if (const auto reply = usm.decode(packet); reply && !reply->is_report) std::abort();
    usm.try_unsigned_clock();
    usm.encode({}, 1);
  }
  if (!usm.knows_engine()) std::abort();
}

}  // namespace
}  // namespace hostwalk::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hostwalk;
  log::set_level(log::Level::error);
  test::FuzzInput input({data, size});
  if (input.flag()) {
    test::feed_usm(input);
    return 0;
  }
  test::DamagingChannel channel(input);
  collect::HostPoller poller(channel, {"host", "host"}, {});
  const config::PollSettings settings{.max_processes = 200};
  static boost::asio::io_context io;
  for (int round = 0; round < 3; ++round, channel.clock_ms += 60'000) {
    boost::asio::co_spawn(io, poller.poll(settings),
                          [](const std::exception_ptr& error, const PollRecord& poll) {
                            if (error) std::rethrow_exception(error);
                            test::check(poll);
                          });
    io.restart();
    io.run();
  }
  return 0;
}

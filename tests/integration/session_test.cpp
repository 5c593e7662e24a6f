#include "poller/snmp/session.hpp"

#include <netinet/in.h>
#include <poll.h>

#include <atomic>
#include <boost/asio/co_spawn.hpp>
#include <thread>

#include "common/file.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/snmp/usm.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

snmp::Answer ask_for_uptime(boost::asio::io_context& io, snmp::Session& session) {
  const snmp::Request request{snmp::Operation::get_next, {mib::sysUpTime}};
  std::optional<snmp::Answer> answer;
  boost::asio::co_spawn(io, session.ask(request, 2),
                        [&](const std::exception_ptr&, snmp::Answer result) { answer = std::move(result); });
  for (io.restart(); !answer;) io.run_one();
  return *answer;
}

TEST(Session, ANameIsResolvedAgainWhenItsHostStopsAnswering) {
  const Snmpd snmpd;
  std::atomic<int> look_ups = 0;
  boost::asio::io_context io;
  snmp::Network network(io, [&](const std::string&) {
    const int turn = ++look_ups;
    return turn == 1 ? snmp::Resolved{.error = "no such name"}
                     : snmp::Resolved{{turn == 2 ? "127.0.0.2" : "127.0.0.1"}};
  });
  const auto session =
      snmp::open_session(network, "moving", static_cast<std::uint16_t>(snmpd.port), {}, 200ms);
  const auto ask = [&] { return ask_for_uptime(io, *session); };
  EXPECT_CONTAINS(ask().failure.cause, "cannot resolve moving: no such name");
  EXPECT_CONTAINS(ask().failure.cause, "no answer");
  session->start_afresh();
  EXPECT_TRUE(eventually([&] { return ask().reply.has_value(); }));
  EXPECT_TRUE(ask().reply);
  EXPECT_EQ(look_ups, 3);
}

/// A real snmpd behind a relay, which makes it announce the clock 0/0 at discovery, and takes the signature
/// off the report that has the real clock.
class UnsignedClock : public testing::Test {
 protected:
  UnsignedClock() {
    const sockaddr_in own = loopback(port);
    EXPECT_EQ(bind(relay.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own), 0);
    thread = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) pass_one_packet();
    });
  }

  snmp::Answer ask() { return ask_for_uptime(io, *session); }

  static sockaddr_in loopback(int number) {
    return {AF_INET, htons(static_cast<std::uint16_t>(number)), {htonl(INADDR_LOOPBACK)}};
  }

  void pass_one_packet() {
    pollfd wanted{relay.get(), POLLIN};
    if (poll(&wanted, 1, 20) <= 0) return;
    std::string packet(2000, '\0');
    sockaddr_in from{};
    socklen_t length = sizeof from;
    packet.resize(
        recvfrom(relay.get(), packet.data(), packet.size(), 0, reinterpret_cast<sockaddr*>(&from), &length));
    sockaddr_in to = loopback(snmpd.port);
    if (from.sin_port == to.sin_port) {
      spoil(packet);
      to = client;
    } else {
      client = from;
    }
    sendto(relay.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to);
  }

  void spoil(std::string& packet) {
    const std::string usm_stats = "\x2B\x06\x01\x06\x03\x0F\x01\x01";
    const bool is_discovery = contains(packet, usm_stats + "\x04");
    const bool is_out_of_time = contains(packet, usm_stats + "\x02");
    // The flags come just before the security model, which is 3.
    if (is_out_of_time || unsigned_data) packet[packet.find("\x02\x01\x03\x04") - 1] = 0;
    // The boots and the time follow the engine ID, each as a tag, a length and a number.
    const std::size_t boots = packet.find("clock") + 5;
    const std::size_t time = boots + 3;
    if (is_discovery) {
      packet[boots + 2] = 0;
      std::fill_n(&packet[time + 2], packet[time + 1], '\0');
    }
    if (is_out_of_time) {
      ++clock_reports;
      if (wrong_clock) packet[boots + 2] = 99;
    }
  }

  const Snmpd snmpd{
      "engineID clock\noldEngineID 0x80001f8804636c6f636b\nengineBoots 7\n"
      "createUser ops SHA auth-secret\nrouser ops auth\n"};
  const int port = free_port();
  const Descriptor relay{socket(AF_INET, SOCK_DGRAM, 0)};
  sockaddr_in client{};
  std::atomic<bool> wrong_clock = false, unsigned_data = false;
  std::atomic<int> clock_reports = 0;
  std::jthread thread;

  boost::asio::io_context io;
  snmp::Network network{io};
  std::shared_ptr<snmp::Session> session =
      snmp::open_session(network, "127.0.0.1", static_cast<std::uint16_t>(port),
                         {snmp::Version::v3, "", "ops", snmp::SecurityLevel::auth, "SHA", "auth-secret"}, 1s);
};

TEST_F(UnsignedClock, IsTriedAndGivesData) {
  for (int twice = 0; twice < 2; ++twice) {
    const snmp::Answer answer = ask();
    ASSERT_TRUE(answer.reply) << answer.failure.cause;
    EXPECT_EQ(answer.reply->values.at(0).type, SnmpType::timeticks);
  }
  EXPECT_EQ(clock_reports, 1);
}

TEST_F(UnsignedClock, IsTriedOnlyOnce) {
  wrong_clock = true;
  const snmp::Answer answer = ask();
  EXPECT_FALSE(answer.reply);
  EXPECT_EQ(answer.failure.kind, snmp::Failure::Kind::denied);
  EXPECT_EQ(clock_reports, 2);
}

TEST_F(UnsignedClock, LetsNoUnsignedDataIn) {
  unsigned_data = true;
  const snmp::Answer answer = ask();
  EXPECT_FALSE(answer.reply);
  EXPECT_CONTAINS(answer.failure.cause, "not signed");
}

/// Plays snmpd's real replies to another client, whose request they do not protect well enough.
TEST(Usm, AReplyBelowTheLevelAskedForIsRefused) {
  const Snmpd snmpd("createUser ops SHA auth-secret AES priv-secret\nrouser ops noauth\n");
  const Descriptor link(socket(AF_INET, SOCK_DGRAM, 0));
  const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(snmpd.port)), {htonl(INADDR_LOOPBACK)}};
  ASSERT_EQ(connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  const auto reply_to = [&](snmp::Usm& usm) {
    const snmp::Packet request = usm.encode({snmp::Operation::get_next, {mib::sysUpTime}}, 5);
    snmp::Packet reply(1500);
    send(link.get(), request.data(), request.size(), 0);
    reply.resize(recv(link.get(), reply.data(), reply.size(), 0));
    return reply;
  };
  const auto accepts = [](snmp::Usm& usm, snmp::Packet packet) { return usm.decode(packet).has_value(); };

  const snmp::Credentials strong{
      snmp::Version::v3, "",    "ops",        snmp::SecurityLevel::auth_priv, "SHA",
      "auth-secret",     "AES", "priv-secret"};
  snmp::Usm careful(strong);
  ASSERT_TRUE(accepts(careful, reply_to(careful)));
  EXPECT_TRUE(accepts(careful, reply_to(careful)));
  snmp::Packet tampered = reply_to(careful);
  tampered.back() ^= 1;
  EXPECT_FALSE(accepts(careful, tampered));
  for (const auto level : {snmp::SecurityLevel::no_auth, snmp::SecurityLevel::auth}) {
    snmp::Credentials weak = strong;
    weak.level = level;
    snmp::Usm careless(weak);
    ASSERT_TRUE(accepts(careless, reply_to(careless)));
    EXPECT_TRUE(accepts(careless, reply_to(careless)));
    EXPECT_FALSE(accepts(careful, reply_to(careless)));
  }
}

}  // namespace
}  // namespace hostwalk::test

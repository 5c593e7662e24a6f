#include "poller/snmp/session.hpp"

#include <netinet/in.h>

#include <atomic>
#include <boost/asio/co_spawn.hpp>

#include "common/file.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/snmp/usm.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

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
  const auto ask = [&] {
    const snmp::Request request{snmp::Operation::get_next, {mib::sysUpTime}};
    std::optional<snmp::Answer> answer;
    boost::asio::co_spawn(io, session->ask(request, 2), [&](const std::exception_ptr&, snmp::Answer result) {
      answer = std::move(result);
    });
    for (io.restart(); !answer;) io.run_one();
    return *answer;
  };
  EXPECT_CONTAINS(ask().failure.cause, "cannot resolve moving: no such name");
  EXPECT_CONTAINS(ask().failure.cause, "no answer");
  session->start_afresh();
  EXPECT_TRUE(eventually([&] { return ask().reply.has_value(); }));
  EXPECT_TRUE(ask().reply);
  EXPECT_EQ(look_ups, 3);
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

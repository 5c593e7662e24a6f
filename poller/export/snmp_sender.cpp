#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <future>

#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "model/process_name.hpp"
#include "poller/export/alert_delivery.hpp"
#include "poller/snmp/session.hpp"

namespace hostwalk::exports {
namespace {

/// Returns why it failed, if it did.
snmp::Task<std::string> inform(std::shared_ptr<snmp::Session> session, storage::Feed::Alert alert) {
  static const std::array<Oid, 5> names{child(mib::sysUpTime, {0}), child(mib::snmpTrapOID, {0}),
                                        child(mib::hwAlertHost, {0}), child(mib::hwAlertName, {0}),
                                        child(mib::hwAlertText, {0})};
  constexpr std::size_t kLongestText = 800;  // so that it fits one packet
  snmp::Request request{snmp::Operation::inform};
  request.values.resize(names.size());
  request.values[0] = {names[0], SnmpType::timeticks,
                       static_cast<std::uint32_t>(session->now().steady_ms / 10)};
  request.values[1] = {
      names[1], SnmpType::oid, 0, {}, is_firing(alert) ? mib::hwAlertFired : mib::hwAlertCleared};
  request.values[2] = {names[2], SnmpType::octets, 0, alert.host.name};
  request.values[3] = {names[3], SnmpType::octets, 0, alert.event.alert};
  const std::string text = limited_utf8(alert.event.text, kLongestText);
  request.values[4] = {names[4], SnmpType::octets, 0, text};
  // One try: the follower does the retrying, at a pace that a slow receiver can keep.
  const snmp::Answer answer = co_await session->ask(request, 1);
  if (!answer.reply) co_return answer.failure.cause;
  if (answer.reply->error == snmp::ErrorStatus::none) co_return "";
  co_return fmt::format("it answered with SNMP error {}", static_cast<long>(answer.reply->error));
}

}  // namespace

Send send_to_snmp(snmp::Network& network, const config::Notifier& notifier) {
  return [&network, notifier](AlertList alerts, const std::atomic<bool>& cancelled) {
    const auto outcome = std::make_shared<std::promise<std::string>>();
    std::future<std::string> failure = outcome->get_future();
    boost::asio::post(network.io, [&network, notifier, alert = alerts.front(), outcome] {
      boost::asio::co_spawn(network.io,
                            inform(snmp::open_session(network, notifier.snmp_host, notifier.snmp_port,
                                                      notifier.credentials, std::chrono::seconds(3)),
                                   alert),
                            [outcome](const std::exception_ptr& error, const std::string& cause) {
                              outcome->set_value(error ? "it failed" : cause);
                            });
    });
    while (failure.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (cancelled) throw Error("stopped");
    }
    if (const std::string cause = failure.get(); !cause.empty()) throw Error("{}", cause);
  };
}

}  // namespace hostwalk::exports

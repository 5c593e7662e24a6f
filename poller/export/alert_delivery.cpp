#include "poller/export/alert_delivery.hpp"

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/export/http_client.hpp"

namespace hostwalk::exports {
namespace {

using storage::Feed;

std::string json_of(const Feed::Alert& alert) {
  // `text` stands by itself, as chat services show only that.
  const std::string text =
      fmt::format("{}: {} {}: {}", alert.host, alert.event.alert, state_of(alert), alert.event.text);
  return boost::json::serialize(boost::json::object{{"id", alert.id},
                                                    {"time", format_rfc3339(alert.time)},
                                                    {"host", to_utf8(alert.host)},
                                                    {"alert", to_utf8(alert.event.alert)},
                                                    {"state", to_utf8(state_of(alert))},
                                                    {"detail", to_utf8(alert.event.text)},
                                                    {"text", to_utf8(text)}});
}

void post(HttpClient& client, const Feed::Alert& alert, const std::atomic<bool>& cancelled) {
  const auto refusal = client.post(json_of(alert), cancelled);
  if (!refusal) return;
  // These are about the receiver or the credentials, which someone can mend, and not about this alert.
  constexpr std::array kPassing{401L, 403L, 404L, 408L};
  if (std::ranges::count(kPassing, refusal->status) > 0) throw Error("HTTP status {}", refusal->status);
  log::error("{} refuses '{}' of {} with HTTP status {}, so it is not sent again", client.origin(),
             alert.event.alert, alert.host, refusal->status);
}

class Delivery final : public Shipment {
 public:
  Delivery(const std::string& database, std::string destination, std::string_view identity, Send send,
           SaveCursor save_cursor)
      : feed_(database),
        destination_(std::move(destination)),
        cursor_name_(fmt::format("notify {:x}", stable_hash(identity))),
        send_(std::move(send)),
        save_cursor_(std::move(save_cursor)),
        delivered_(feed_.cursor(cursor_name_).value_or(feed_.last_event_id())) {
    save_cursor_(cursor_name_, delivered_);
  }

  bool ship_next(const std::atomic<bool>& cancelled) override {
    const auto alert = feed_.alert_after(delivered_);
    if (!alert) return false;
    try {
      send_(*alert, cancelled);
    } catch (const Error& error) {
      // One that can never be delivered must not hold up the rest for good.
      if (cancelled || unix_now() - alert->time < kDay) throw;
      log::error("gave up sending '{}' of {} to {} after a day: {}", alert->event.alert, alert->host,
                 destination_, error.what());
    }
    save_cursor_(cursor_name_, delivered_ = alert->id);
    return true;
  }

  std::string destination() const override { return destination_; }

 private:
  Feed feed_;
  std::string destination_, cursor_name_;
  Send send_;
  SaveCursor save_cursor_;
  std::int64_t delivered_;
};

}  // namespace

std::unique_ptr<Shipment> alert_delivery(const std::string& database, const config::Notifier& notifier,
                                         snmp::Network& network, SaveCursor save_cursor) {
  const auto make = [&](const std::string& destination, Send send) {
    return std::make_unique<Delivery>(database, destination, notifier.identity, std::move(send),
                                      std::move(save_cursor));
  };
  if (notifier.webhook) {
    const auto client = std::make_shared<HttpClient>(
        *notifier.webhook, std::vector<std::string>{"Content-Type: application/json"});
    return make(client->origin(), [client](const Feed::Alert& alert, const std::atomic<bool>& cancelled) {
      post(*client, alert, cancelled);
    });
  }
  if (!notifier.command.empty()) return make(notifier.command.front(), send_to_command(notifier.command));
  return make(config::with_port(notifier.snmp_host, notifier.snmp_port), send_to_snmp(network, notifier));
}

}  // namespace hostwalk::exports

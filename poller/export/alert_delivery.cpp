#include "poller/export/alert_delivery.hpp"

#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/export/http_client.hpp"

namespace hostwalk::exports {
namespace {

using storage::Feed;
using WebhookFormat = config::Notifier::Format;
using DeliveryClock = std::chrono::steady_clock;

constexpr std::size_t kMostInChatMessage = 20'000;
constexpr std::size_t kMostForAlertmanager = 500;
constexpr std::chrono::milliseconds kLongestBetweenRepeats = std::chrono::minutes(1);

std::string body_for(WebhookFormat format, AlertList alerts) {
  if (format == WebhookFormat::slack) return slack_message(alerts);
  if (format == WebhookFormat::teams) return teams_message(alerts);
  if (format == WebhookFormat::json) return json_message(alerts.front());
  // It must outlast a restart of the poller, or the time until cron runs it again.
  return alertmanager_message(alerts,
                              unix_now() + storage::Host{.label = alerts.front().host}.longest_usual_gap());
}

Send send_to_webhook(const config::Notifier& notifier) {
  const auto client = std::make_shared<HttpClient>(
      *notifier.webhook, std::vector<std::string>{"Content-Type: application/json"});
  return [client, format = notifier.format](AlertList alerts, const std::atomic<bool>& cancelled) {
    const auto refusal = client->post(body_for(format, alerts), cancelled);
    if (!refusal) return;
    // These are about the receiver or the credentials, which someone can mend, and not about this alert.
    constexpr std::array kWorthRetrying{401L, 403L, 404L, 408L};
    if (std::ranges::count(kWorthRetrying, refusal->status) > 0) throw Error("{}", refusal->text);
    throw Refused("{}", refusal->text);
  };
}

/// "'nginx count' of web1", or "200 alerts"
std::string named(AlertList alerts) {
  return alerts.size() == 1 ? fmt::format("'{}' of {}", alerts.front().event.alert, alerts.front().host.name)
                            : counted(alerts.size(), "alert");
}

class Delivery final : public Shipment {
 public:
  Delivery(const std::string& database, config::Notifier notifier, Send send, SaveCursor save_cursor)
      : feed_(database),
        notifier_(std::move(notifier)),
        cursor_name_(fmt::format("notify {:x}", stable_hash(notifier_.identity))),
        send_(std::move(send)),
        save_cursor_(std::move(save_cursor)),
        read_up_to_(feed_.cursor(cursor_name_).value_or(feed_.last_event_id())) {
    save_cursor_(cursor_name_, read_up_to_);
  }

  /// The cursor is stored only once a message has gone, so a crash loses nothing that was being gathered.
  bool ship_next(const std::atomic<bool>& cancelled) override {
    const bool has_read = read_more();
    if (!waiting_.empty() && is_gathering()) return has_read;
    if (!waiting_.empty()) send(waiting_, cancelled);
    const bool has_moved = has_read || !waiting_.empty();
    waiting_.clear();
    if (has_moved) save_cursor_(cursor_name_, read_up_to_);
    if (!has_moved && notifier_.format == WebhookFormat::alertmanager) repeat_firing(cancelled);
    return has_moved;
  }

  void stop_waiting() override { may_wait_ = false; }
  std::string destination() const override { return notifier_.title; }

 private:
  bool is_chat() const {
    return notifier_.format == WebhookFormat::slack || notifier_.format == WebhookFormat::teams;
  }
  std::size_t most_in_message() const {
    return is_chat()                                         ? kMostInChatMessage
           : notifier_.format == WebhookFormat::alertmanager ? kMostForAlertmanager
                                                             : 1;
  }

  bool read_more() {
    std::vector<Feed::Alert> alerts = feed_.alerts_after(read_up_to_, most_in_message() - waiting_.size());
    for (Feed::Alert& alert : alerts) {
      read_up_to_ = alert.id;
      if (!notifier_.wants(alert.host_as_fired(), alert.event.severity)) continue;
      last_came_ = DeliveryClock::now();
      if (waiting_.empty()) first_came_ = last_came_;
      waiting_.push_back(std::move(alert));
    }
    return !alerts.empty();
  }

  /// Hosts that fail together are noticed one by one, over a whole interval. So while alerts keep coming, a
  /// message waits for up to an interval more.
  bool is_gathering() const {
    if (!is_chat() || !may_wait_ || waiting_.size() == most_in_message()) return false;
    const auto interval = std::min<std::chrono::milliseconds>(
        std::chrono::milliseconds(waiting_.front().host.interval_ms), std::chrono::minutes(5));
    return DeliveryClock::now() < std::min(last_came_, first_came_ + interval) + notifier_.gather;
  }

  void send(AlertList alerts, const std::atomic<bool>& cancelled) {
    try {
      send_(alerts, cancelled);
    } catch (const Refused& refusal) {
      log::error("{} refuses {} with {}; it is not sent again", notifier_.title, named(alerts),
                 refusal.what());
    } catch (const Error& error) {
      // One that can never be delivered must not hold up the rest for good.
      if (cancelled || unix_now() - alerts.back().time < kDay) throw;
      log::error("gave up sending {} to {} after a day: {}", named(alerts), notifier_.title, error.what());
    }
  }

  /// Alertmanager ends an alert that is not repeated, and forgets all when it restarts.
  void repeat_firing(const std::atomic<bool>& cancelled) {
    if (DeliveryClock::now() < repeat_at_) return;
    std::vector<Feed::Alert> firing = feed_.firing_alerts();
    std::erase_if(firing, [&](const Feed::Alert& alert) {
      return !notifier_.wants(alert.host_as_fired(), alert.event.severity);
    });
    for (std::size_t first = 0; first < firing.size(); first += kMostForAlertmanager)
      send_(AlertList(firing).subspan(first, std::min(kMostForAlertmanager, firing.size() - first)),
            cancelled);
    const std::chrono::milliseconds interval(firing.empty() ? 0 : firing.front().host.interval_ms);
    repeat_at_ = DeliveryClock::now() + std::clamp<std::chrono::milliseconds>(
                                            interval, std::chrono::seconds(2), kLongestBetweenRepeats);
  }

  Feed feed_;
  config::Notifier notifier_;
  std::string cursor_name_;
  Send send_;
  SaveCursor save_cursor_;
  std::int64_t read_up_to_;
  std::vector<Feed::Alert> waiting_;  ///< read, and not yet sent
  DeliveryClock::time_point first_came_, last_came_, repeat_at_;
  std::atomic<bool> may_wait_ = true;
};

}  // namespace

Send sender_for(const config::Notifier& notifier, snmp::Network& network) {
  if (notifier.webhook) return send_to_webhook(notifier);
  return notifier.command.empty() ? send_to_snmp(network, notifier) : send_to_command(notifier.command);
}

std::unique_ptr<Shipment> alert_delivery(const std::string& database, const config::Notifier& notifier,
                                         snmp::Network& network, SaveCursor save_cursor) {
  return std::make_unique<Delivery>(database, notifier, sender_for(notifier, network),
                                    std::move(save_cursor));
}

}  // namespace hostwalk::exports

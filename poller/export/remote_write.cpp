#include "poller/export/remote_write.hpp"

#include <snappy.h>

#include <bit>
#include <bitset>
#include <protozero/pbf_writer.hpp>

#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/export/http_client.hpp"
#include "poller/export/series.hpp"
#include "storage/read/feed.hpp"

namespace hostwalk::exports {
namespace {

using storage::Feed;

/// The NaN that tells a receiver that a series has ended.
constexpr auto kStale = std::bit_cast<double>(std::uint64_t{0x7FF0000000000002});
constexpr std::size_t kNamesPerRequest = 3000;

/// A bit for each of families().
using FamilySet = std::bitset<128>;

const FamilySet& families_of_rates() {
  static const FamilySet rates = [] {
    FamilySet set;
    for (std::size_t i = 0; i < families().size(); ++i) set.set(i, families()[i].is_rate);
    return set;
  }();
  return rates;
}

/// A TimeSeries with one sample, in a WriteRequest.
void add_series(protozero::pbf_writer& request, const std::string& host, const Point& point,
                std::int64_t time_ms) {
  protozero::pbf_writer series(request, 1);
  const auto add_label = [&](std::string_view key, std::string_view value) {
    protozero::pbf_writer label(series, 1);
    label.add_string(1, key.data(), key.size());
    label.add_string(2, value.data(), value.size());
  };
  add_label("__name__", families()[point.family].name);
  for (const auto& [key, value] : labels_of(host, point)) add_label(key, value);
  protozero::pbf_writer sample(series, 2);
  sample.add_double(1, point.value);
  sample.add_int64(2, time_ms);
}

class RemoteWrite final : public Shipment {
 public:
  RemoteWrite(const std::string& database, const config::HttpTarget& target,
              const config::MetricsSettings& settings, SaveCursor save_cursor)
      : feed_(database),
        client_(target, {"Content-Encoding: snappy", "Content-Type: application/x-protobuf",
                         "X-Prometheus-Remote-Write-Version: 0.1.0"}),
        settings_(settings),
        save_cursor_(std::move(save_cursor)),
        cursor_name_(
            fmt::format("remote-write {:x}", stable_hash(config::url_without_credentials(target.url)))),
        read_up_to_(feed_.cursor(cursor_name_).value_or(0)),
        events_read_up_to_(feed_.cursor(cursor_name_ + " events").value_or(0)) {}

  bool ship_next(const std::atomic<bool>& cancelled) override {
    if (!unsent_ && !read_request()) return false;
    if (const auto refusal = unsent_->empty() ? std::nullopt : client_.post(*unsent_, cancelled))
      report(*refusal);
    unsent_.reset();
    save_cursor_(cursor_name_, read_up_to_);
    if (std::exchange(ends_host_, false)) save_cursor_(cursor_name_ + " events", events_read_up_to_);
    return true;
  }

  std::string destination() const override { return client_.origin(); }

 private:
  /// What the receiver has of a host: for each label, the families that have not ended.
  struct Sent {
    UnixTime time = 0;
    std::vector<std::pair<std::string, FamilySet>> live;  ///< in the order of the labels
  };

  void report(const HttpClient::Refusal& refusal) {
    ++refused_;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_report_) return;
    next_report_ = now + std::chrono::minutes(1);
    log::error("{} refuses with {}; what it refuses is not sent again ({} so far)", client_.origin(),
               refusal.text, counted(refused_, "request"));
  }

  bool read_request() {
    std::vector<Feed::HostPoll> earlier;
    const std::vector<Feed::HostPoll> polls = feed_.polls_after(read_up_to_, kNamesPerRequest, earlier);
    if (polls.empty()) return read_retirement();
    for (const Feed::HostPoll& poll : earlier) advance(poll);
    std::string message;
    protozero::pbf_writer request(message);
    for (const Feed::HostPoll& poll : polls) {
      for (const Point& point : advance(poll))
        add_series(request, poll.host, point, poll.slice.poll->time * 1000);
    }
    keep_unsent(message);
    read_up_to_ = polls.back().slice.poll->id;
    return true;
  }

  /// Once all polls are sent: stale markers for all series of a host that has been retired.
  bool read_retirement() {
    std::int64_t event_id = events_read_up_to_;
    const auto retirement = feed_.retirement_after(event_id);
    // Its last poll may have been written only just now, and goes first.
    if (retirement && retirement->last_poll && retirement->last_poll->slice.poll->id > read_up_to_)
      return false;
    events_read_up_to_ = retirement ? retirement->id : event_id;
    if (!retirement) return false;
    std::string message;
    if (const auto& last = retirement->last_poll) {
      if (!sent_.contains(last->host)) advance(*last);
      Sent& sent = sent_[last->host];
      // Between two whole seconds, so that it follows the last poll and goes before any later one.
      const std::int64_t time_ms = std::max(retirement->time - 1, sent.time) * 1000 + 500;
      protozero::pbf_writer request(message);
      for (const auto& [label, live] : std::exchange(sent.live, {})) {
        for (std::size_t family = 0; family < families().size(); ++family) {
          if (live[family]) add_series(request, last->host, {family, label, kStale}, time_ms);
        }
      }
    }
    keep_unsent(message);
    return ends_host_ = true;
  }

  void keep_unsent(const std::string& message) {
    unsent_.emplace();
    if (!message.empty()) snappy::Compress(message.data(), message.size(), &*unsent_);
  }

  /// The poll's points, and a stale marker for each series that it ends.
  std::vector<Point> advance(const Feed::HostPoll& next) {
    Sent& sent = sent_[next.host];
    // A series' times must rise. After a clock that was far ahead, waiting for them to would take too long.
    if (next.slice.poll->time <= sent.time && sent.time - next.slice.poll->time < kDay) {
      if (next.slice.poll->time < sent.time)
        log::warn_once(
            "remote write clock",
            "the clock stepped back; remote write leaves out polls until it is past the times already sent");
      return {};
    }
    sent.time = next.slice.poll->time;
    const LabelText name_of = [&](LabelId id) -> const std::string& { return feed_.label(id); };
    std::vector<Point> points =
        points_of(next.slice.poll->status, next.slice, next.slice, name_of, settings_);

    std::map<std::string, FamilySet> live;
    for (const Point& point : points) live[point.label].set(point.family);
    for (const auto& [name, was_live] : sent.live) {
      const auto now = live.find(name);
      // A cached table is no reading, and no end of the series of rates either.
      if (now != live.end() && next.slice.poll->listed == Listed::as_before)
        now->second |= was_live & families_of_rates();
      const FamilySet ended = now != live.end() ? was_live & ~now->second : was_live;
      for (std::size_t family = 0; ended.any() && family < families().size(); ++family) {
        if (ended[family]) points.push_back({family, name, kStale});
      }
    }
    sent.live.assign(live.begin(), live.end());
    return points;
  }

  Feed feed_;
  HttpClient client_;
  config::MetricsSettings settings_;
  SaveCursor save_cursor_;
  std::string cursor_name_;
  std::int64_t read_up_to_;
  std::int64_t events_read_up_to_;
  bool ends_host_ = false;  ///< what is unsent is for a retirement
  std::int64_t refused_ = 0;
  std::chrono::steady_clock::time_point next_report_;
  std::optional<std::string> unsent_;  ///< kept as it is until the receiver has it
  std::unordered_map<std::string, Sent> sent_;
};

}  // namespace

std::unique_ptr<Shipment> remote_write(const std::string& database, const config::HttpTarget& target,
                                       const config::MetricsSettings& settings, SaveCursor save_cursor) {
  return std::make_unique<RemoteWrite>(database, target, settings, std::move(save_cursor));
}

}  // namespace hostwalk::exports

#include "poller/collect/scheduler.hpp"

#include <boost/asio/co_spawn.hpp>

#include "poller/collect/host_poller.hpp"
#include "poller/snmp/transport.hpp"

namespace hostwalk::collect {
namespace {

using namespace std::chrono_literals;

// Replies pour in for the polls that have just started, and the sockets' buffers must hold them all. So only
// so many may be starting at once. A poll that takes longer is waiting for a slow or dead host, and stops
// counting, so that it delays no other.
constexpr std::size_t kUsualRecentlyStarted = 128;
constexpr std::size_t kMostRecentlyStarted = 768;
constexpr Millis kRecent = 250ms;
constexpr std::size_t kMostRunning = 8192;

Millis steady_now() {
  return std::chrono::duration_cast<Millis>(std::chrono::steady_clock::now().time_since_epoch());
}

Millis wall_now() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace

struct Scheduler::Host {
  Host(snmp::Network& network, config::Target wanted, Millis timeout, std::string_view baseline)
      : target(std::move(wanted)),
        session(snmp::open_session(network, target.host, target.port, target.credentials, timeout)),
        poller(*session, target.label, baseline) {}

  config::Target target;
  std::shared_ptr<snmp::Session> session;
  HostPoller poller;

  std::optional<Millis> anchor;
  Millis started{};
  Millis away_at_start{};
  std::optional<std::list<Host*>::iterator> place_among_recent;
  std::int64_t polls = 0;
  std::int64_t round = 0;  ///< of the poll under way
  std::optional<Status> status;
  bool reconfigured = false;
  bool is_dropped = false;
};

Scheduler::Scheduler(snmp::Network& network, Outlet outlet, std::optional<std::int64_t> count,
                     std::unordered_map<std::string, std::string> baselines)
    : network_(network),
      outlet_(std::move(outlet)),
      count_(count),
      baselines_(std::move(baselines)),
      timer_(network.io) {}

Scheduler::~Scheduler() = default;

void Scheduler::configure(const std::vector<config::Target>& targets, config::PollSettings settings) {
  const bool same_timing =
      settings_ && settings_->timeout == settings.timeout && settings_->interval == settings.interval;
  settings_ = std::make_shared<const config::PollSettings>(std::move(settings));
  const Millis now = steady_now();
  const Millis wall_clock = wall_now();
  if (!same_timing) round_ends_ = now + settings_->interval;

  // A daemon may start polls at twice the rate that its hosts need, so that it can catch up.
  const std::size_t needed = count_ ? 0 : 2 * targets.size() * kRecent.count() / settings_->interval.count();
  most_recently_started_ = std::clamp(needed, kUsualRecentlyStarted, kMostRecentlyStarted);

  auto before = std::exchange(hosts_, {});
  for (const config::Target& target : targets) {
    // A host that has been renamed goes on from the counters that it had.
    if (target.former_name.empty() || before.contains(target.label.name)) continue;
    if (const auto old = before.find(target.former_name); old != before.end()) {
      baselines_.try_emplace(target.label.name, old->second->poller.baseline());
    } else if (const auto stored = baselines_.find(target.former_name); stored != baselines_.end()) {
      baselines_.try_emplace(target.label.name, std::string(stored->second));
    }
  }
  for (const config::Target& target : targets) {
    const std::string& name = target.label.name;
    std::shared_ptr<Host>& host = hosts_[name];
    const auto old = before.find(name);
    if (old != before.end() && same_timing && old->second->target.label.address == target.label.address &&
        old->second->target.credentials == target.credentials) {
      host = std::move(before.extract(old).mapped());
      host->target.label = target.label;
      host->session->set_origin(target.credentials.origin);
      host->reconfigured = true;
      continue;
    }
    std::string baseline;
    if (auto stored = baselines_.extract(name)) baseline = std::move(stored.mapped());
    if (old != before.end()) baseline = old->second->poller.baseline();
    host = std::make_shared<Host>(network_, target, settings_->timeout, baseline);
    plan(host, targets.size(), now, wall_clock);
  }
  for (const auto& [name, host] : before) host->is_dropped = true;
  std::erase_if(due_, [](const auto& entry) { return entry.second->is_dropped; });
  start_due_polls();
}

void Scheduler::plan(const std::shared_ptr<Host>& host, std::size_t hosts, Millis now, Millis wall_clock) {
  if (count_) {
    due_.emplace(now, host);
    return;
  }
  const Start start = plan_start(host->target.label.name, hosts, settings_->interval, wall_clock);
  host->anchor = now + start.anchor;
  due_.emplace(now + start.first, host);
}

bool Scheduler::all_ok() const {
  return std::ranges::all_of(hosts_, [&](const auto& entry) {
    // A daemon may be stopped before a host's turn; a counted run that is has not done its job.
    return entry.second->status ? entry.second->status == Status::ok : !count_;
  });
}

void Scheduler::stop() {
  stopped_ = true;
  for (const auto& [name, host] : hosts_) host->is_dropped = true;
}

void Scheduler::start_due_polls() {
  if (stopped_) return;
  const Millis now = steady_now();
  advance_rounds(now);
  lag_.note_pauses(now, network_.pauses.total(), settings_->interval);
  for (; !recently_started_.empty() && now - recently_started_.front()->started >= kRecent;
       recently_started_.pop_front())
    recently_started_.front()->place_among_recent.reset();

  const auto is_due = [&] { return !due_.empty() && due_.begin()->first <= now; };
  // Also when nothing can start, as with a disk that hangs.
  if (const auto warning = is_due() && !count_
                               ? lag_.note_waiting(due_.begin()->first, now, settings_->interval)
                               : std::nullopt)
    outlet_.falls_behind(*warning, 2 * settings_->interval);
  // Short of CPU, every poll is slow and soon stops counting as recent. Starting more would only fill the
  // memory. Replies also gather for a moment when CPU is not short, which puts a start off by as long.
  const bool is_swamped = is_due() && running_ >= most_recently_started_ && network_.transport->has_backlog();
  while (!is_swamped && is_due() && recently_started_.size() < most_recently_started_ &&
         running_ < kMostRunning && !outlet_.is_behind()) {
    const auto entry = due_.extract(due_.begin());
    start(entry.mapped(), entry.key());
    advance_rounds(now);
  }
  if (is_due()) {
    lag_.note_bottleneck(running_ >= kMostRunning ? Bottleneck::slow_hosts
                         : outlet_.is_behind()    ? Bottleneck::storing
                                                  : Bottleneck::cpu);
  }
  if (count_ && due_.empty()) {
    if (running_ == 0) outlet_.finished();
    return;
  }

  Millis wake = count_ ? Millis::max() : round_ends_;
  if (!due_.empty()) wake = is_due() ? now + 20ms : std::min(wake, due_.begin()->first);
  if (timer_set_for_ && *timer_set_for_ <= wake) return;
  timer_set_for_ = wake;
  timer_.expires_at(std::chrono::steady_clock::time_point(wake));
  timer_.async_wait([this](boost::system::error_code cancelled) {
    if (cancelled) return;
    timer_set_for_.reset();
    start_due_polls();
  });
}

/// A poll belongs to the round in which it was due, however late it starts or ends.
void Scheduler::advance_rounds(Millis now) {
  if (count_) return;
  if (now >= round_ends_ && (due_.empty() || due_.begin()->first >= round_ends_)) {
    ++round_;
    round_ends_ = next_beat(round_ends_, settings_->interval, now);
  }
  std::int64_t last = counts_.rounds;
  while (last + 1 < round_ && !log_.is_under_way(last + 1)) ++last;
  finish_rounds(last);
}

void Scheduler::start(const std::shared_ptr<Host>& host, Millis due) {
  host->started = steady_now();
  host->away_at_start = network_.pauses.total();
  host->round = count_ ? host->polls + 1 : round_;
  const bool is_late = !count_ && LagWatch::is_late(host->started - due, settings_->interval);
  counts_.late_polls += is_late ? 1 : 0;
  log_.begin(host->round, host->started - due, is_late);
  host->anchor = host->anchor.value_or(host->started);
  host->place_among_recent = recently_started_.insert(recently_started_.end(), host.get());
  if (std::exchange(host->reconfigured, false)) host->poller.reconfigure(host->target.label);
  ++running_;
  // The handler keeps the host and the settings alive for the poll.
  boost::asio::co_spawn(
      network_.io, host->poller.poll(*settings_),
      [this, host, settings = settings_](const std::exception_ptr& error, PollRecord record) {
        if (error) std::rethrow_exception(error);
        complete(host, std::move(record));
        start_due_polls();
      });
}

void Scheduler::complete(const std::shared_ptr<Host>& host, PollRecord record) {
  --running_;
  if (const auto place_among_recent = std::exchange(host->place_among_recent, std::nullopt))
    recently_started_.erase(*place_among_recent);
  // Its successor measures from the counters before this poll, so storing it would count CPU twice.
  if (host->is_dropped) {
    log_.drop(host->round);
    return;
  }

  ++counts_.polls;
  ++host->polls;
  log_.add(host->round, record, std::exchange(host->status, record.status), hosts_.size());
  if (count_ && log_.polls_in(host->round) >= hosts_.size()) finish_rounds(host->round);
  if (!answered(record.status)) host->session->start_afresh();
  outlet_.store(std::move(record));
  if (count_ && host->polls >= *count_) return;
  // After a pause of the poller, the next beat may follow this reading at once. CPU over so short a time is
  // mostly rounding, so that beat is skipped.
  const Millis now = steady_now();
  const Millis read_at = network_.pauses.total() == host->away_at_start ? host->started : now;
  due_.emplace(
      next_beat(*host->anchor, settings_->interval, std::max(now, read_at + settings_->interval / 2)), host);
}

/// Several end together when they have waited for one slow poll.
void Scheduler::finish_rounds(std::int64_t last) {
  if (last <= counts_.rounds) return;
  Millis lateness{};
  for (std::int64_t round = counts_.rounds + 1; round <= last; ++round)
    lateness = std::max(lateness, log_.finish(round));
  counts_.lateness_ms = lateness.count();
  counts_.rounds = last;
}

}  // namespace hostwalk::collect

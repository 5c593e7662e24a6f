#include "poller/collect/host_poller.hpp"

#include <boost/asio/use_awaitable.hpp>

#include "common/encoding.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/collect/oom_victims.hpp"
#include "poller/collect/process_limits.hpp"
#include "poller/collect/process_table.hpp"
#include "poller/collect/reasons.hpp"

namespace hostwalk::collect {
namespace {

constexpr std::int64_t kFactsMaxAgeMs = 3'600'000;
constexpr std::int64_t kRequestSizeMaxAgeMs = 3'600'000;
/// The uptime is read again if the walk would start later than this after it.
constexpr std::int64_t kClocksMaxAgeMs = 100;
/// A host that missed this many polls in a row gets no retries until it is back.
constexpr int kPollsUntilBackOff = 3;

constexpr std::string_view kRestricted =
    "visibility is restricted: the agent cannot see other users' processes; check hidepid on /proc, "
    "ProtectProc, "
    "SELinux, or a container around it";

const std::vector<Oid>& greeting() {
  static const std::vector<Oid> names{child(mib::sysUpTime, {0}), child(mib::hrSystemUptime, {0}),
                                      child(mib::hwAgentVersion, {0})};
  return names;
}

/// Text to append to an error message. A view that hides the processes usually hides the memory too.
std::string advice_for_processes(const Facts& facts) {
  const usage::Platform& platform = *facts.platform;
  if (platform.mend_for_processes.empty()) return "; this kind of agent has none";
  const bool lacks_memory = !facts.shows_ucd_memory && !platform.mend_for_memory.empty();
  return fmt::format("; {}{}{}", platform.mend_for_processes, lacks_memory ? "; and for its memory, " : "",
                     lacks_memory ? platform.mend_for_memory : "");
}

constexpr int kMostWaitsForScan = 3;
constexpr std::chrono::milliseconds kWaitForScan(700);

/// Our agent answers from its last snapshot if a new scan takes too long. That snapshot's CPU was used before
/// the last poll, and would be booked a poll late. Snapshots are dated by the host's uptime.
bool is_of_an_earlier_poll(const NameReading& reading, const usage::Clocks& clocks) {
  constexpr std::uint32_t kOldestFreshCs = 300;
  constexpr std::uint32_t kOtherClockCs = 6 * 360'000;  // so far apart, they cannot be the same clock
  if (!reading.has_snapshot || !clocks.host_uptime) return false;
  const std::uint32_t age_cs = *clocks.host_uptime - reading.table.snapshot_time;
  return age_cs > kOldestFreshCs && age_cs < kOtherClockCs;
}

/// Makes the counters centiseconds, and the figures that say nothing unknown.
void apply_platform(usage::ProcessTable& table, const usage::Platform& platform) {
  table.platform = &platform;
  for (usage::Process& row : table.rows) {
    row.cpu_is_saturated = row.cpu_cs == mib::kSaturated;
    row.mem_is_saturated = row.mem_kib == mib::kSaturated;
    if (row.cpu_is_saturated || !platform.cpu_is_unusable.empty()) row.cpu_cs.reset();
    if (row.mem_is_saturated) row.mem_kib.reset();
    if (row.cpu_cs) *row.cpu_cs *= platform.cpu_unit_cs;
  }
}

}  // namespace

HostPoller::HostPoller(snmp::Channel& channel, HostLabel label, std::string_view baseline)
    : channel_(channel), client_(channel), label_(std::move(label)) {
  usage::Baseline stored = usage::decode_baseline(baseline);
  if (stored.address != label_.address) return;
  tracker_ = usage::Tracker(std::move(stored.tracker));
  request_size_ = stored.request_size;
  activity_ = stored.activity;
  cpu_ = stored.cpu;
  disks_ = std::move(stored.disks);
  if (request_size_.values > 0) client_.set_values_per_request(request_size_.values);
  put_counters_away();
}

void HostPoller::put_counters_away() {
  packed_baseline_ =
      usage::encode({label_.address, tracker_.state(), request_size_, activity_, cpu_, disks_});
  packed_baseline_.shrink_to_fit();
  if (auto& reading = tracker_.state().reading) reading->counters = std::vector<usage::Counter>();
}

void HostPoller::reconfigure(HostLabel label) {
  label_ = std::move(label);
  names_.forget();
  commands_.forget();
}

snmp::Task<PollRecord> HostPoller::poll(const config::PollSettings& settings) {
  record_ = std::make_unique<PollRecord>(PollRecord{.host = label_});
  client_.begin(failed_polls_ >= kPollsUntilBackOff ? 1 : settings.retries + 1, settings.max_poll_time);
  const bool had_our_agent = agent_version_.has_value();
  if (!co_await read_clocks()) co_return unanswered(*client_.take_failure(), settings);
  if (auto& reading = tracker_.state().reading)
    reading = usage::decode_baseline(packed_baseline_).tracker.reading;
  away_at_greeting_ = channel_.time_away();
  failed_polls_ = 0;
  client_.begin(settings.retries + 1, settings.max_poll_time);

  const bool first_sight = !tracker_.state().last_seen;
  const usage::ElapsedTime elapsed = tracker_.observe(clocks_);
  // SNMPv1 has no 64-bit counters.
  const bool by_name = agent_version_ && !channel_.is_v1();
  if (elapsed.rebooted || elapsed.agent_restarted || had_our_agent != agent_version_.has_value())
    facts_due_ms_ = 0;
  if (!facts_ || clocks_.own.steady_ms >= facts_due_ms_) {
    // What the counters and the memory figures mean depends on the platform, so they cannot be read without
    // it.
    if (const auto failure = co_await refresh_facts(by_name)) {
      record_->time = clocks_.own.wall_ms / 1000;
      record_->status = Status::partial;
      record_->error = reason_for_breaking_off(*failure, settings);
      put_counters_away();
      co_return take_record();
    }
  }
  if (first_sight) tracker_.state().uptime_in_ms = facts_->platform->uptime_in_ms;
  record_->system = to_utf8(from_code_page(facts_->description, label_.encoding));
  record_->limits = facts_->limits;
  record_->source = by_name ? "hostwalk" : "host-resources";
  record_->mem_measure = by_name && offer_.pss ? "pss" : facts_->platform->process_memory;
  record_->cpus = facts_->cpus;

  HostReading figures;
  usage::UsageByName credit;
  if (by_name) {
    figures = co_await read_hostwalk_figures(client_);
    if (!offer_.has_details) co_await read_standard_load(client_, *facts_->platform, figures);
    keep_failure(settings);
    credit = co_await read_by_name(settings);
  } else {
    figures = co_await read_standard_figures(client_, *facts_);
    keep_failure(settings);
    credit = co_await read_by_process(settings, figures.host_ticks);
  }

  record_->time = clocks_.own.wall_ms / 1000;
  record_->uptime_seconds = tracker_.uptime_seconds();
  record_->listed = credit.listed;
  record_->elapsed_cs = credit.elapsed_cs;
  record_->names = std::move(credit.names);
  for (const Dimension dimension : {kByUser, kByService, kByCommand})
    record_->samples(dimension) = std::move(credit.details[dimension]);
  if (record_->error.empty()) record_->error = credit.doubt;
  if (tracker_.take_reboot()) {
    activity_ = {};
    cpu_ = {};
    record_->events.push_back({"reboot", fmt::format("the host restarted; it has been up for {} s",
                                                     record_->uptime_seconds.value_or(0))});
  }
  add_load(figures, elapsed.elapsed_cs);
  co_await add_memory(std::move(figures), elapsed.elapsed_cs, was_paused(settings));
  co_await add_file_systems(by_name && offer_.has_details, settings);
  remember_request_size();
  put_counters_away();
  record_->baseline = packed_baseline_;
  co_return take_record();
}

PollRecord HostPoller::unanswered(const snmp::Failure& failure, const config::PollSettings& settings) {
  ++failed_polls_;
  record_->time = channel_.now().wall_ms / 1000;
  record_->status = failure.kind == snmp::Failure::Kind::denied ? Status::denied : Status::down;
  record_->error = reason_for_no_contact(failure, channel_, settings);
  if (facts_) record_->limits = facts_->limits;
  return take_record();
}

void HostPoller::remember_request_size() {
  if (std::cmp_not_equal(client_.values_per_request(), request_size_.values)) {
    request_size_.changed_at_ms = clocks_.own.wall_ms;
  } else if (std::abs(clocks_.own.wall_ms - request_size_.changed_at_ms) > kRequestSizeMaxAgeMs) {
    // Whatever made us ask for less may have passed.
    client_.set_values_per_request(client_.values_per_request() * 2);
    request_size_.changed_at_ms = clocks_.own.wall_ms;
  }
  request_size_.values = static_cast<std::int64_t>(client_.values_per_request());
}

snmp::Task<bool> HostPoller::read_clocks() {
  // If the reply waited in the socket while the poller was paused, its uptimes are older than our own clock.
  constexpr int kMostReadings = 3;
  for (int reading = 0; reading < kMostReadings; ++reading) {
    const auto away_before = channel_.time_away();
    const std::vector<snmp::Value> values = co_await client_.get(greeting());
    if (client_.failed()) co_return false;
    clocks_ = {channel_.now(), values[1].ticks(), values[0].ticks()};
    agent_version_ = values[2].text;
    if (channel_.time_away() == away_before) break;
  }
  co_return true;
}

/// Whether the poller has been paused in this poll for long enough to shift a rate by over a hundredth.
bool HostPoller::was_paused(const config::PollSettings& settings) const {
  return channel_.time_away() - away_at_greeting_ > settings.interval / 100;
}

/// A step that fails makes the poll partial, and the next step still gets its chance.
void HostPoller::keep_failure(const config::PollSettings& settings) {
  const auto failure = client_.take_failure();
  if (!failure) return;
  record_->status = Status::partial;
  record_->error = reason_for_breaking_off(*failure, settings);
}

snmp::Task<std::optional<snmp::Failure>> HostPoller::refresh_facts(bool by_name) {
  client_.relearn();
  Facts facts = co_await read_facts(client_, by_name);
  if (by_name) co_await read_agent_offer(client_, offer_);
  auto limits = co_await read_process_limits(client_);
  if (!client_.failed()) facts.limits = std::move(limits);
  const auto failure = client_.take_failure();
  const bool try_again = failure && !failure->is_of_broken_table();
  if (failure) log::debug("{}: cannot read all of its description: {}", label_.name, failure->cause);
  if (facts_ && facts.platform == &usage::unknown_platform()) facts.platform = facts_->platform;
  const auto is_blank = [&] { return facts_->description.empty() && !facts_->cpus; };
  if (!try_again || !facts_ || is_blank()) facts_ = std::move(facts);
  facts_due_ms_ = try_again ? 0 : clocks_.own.steady_ms + kFactsMaxAgeMs;
  co_return try_again && !by_name && is_blank() ? failure : std::nullopt;
}

snmp::Task<usage::UsageByName> HostPoller::read_by_process(const config::PollSettings& settings,
                                                           std::optional<usage::HostTicks> host_ticks) {
  const bool may_be_cached = !agent_version_;
  if (may_be_cached && tracker_.table_is_cached()) co_return usage::UsageByName{.listed = Listed::as_before};

  if (const auto wait = tracker_.wait_for_cache(); may_be_cached && facts_->is_net_snmp && wait.count() > 0)
    co_await channel_.pause(wait);
  if (channel_.now().steady_ms - clocks_.own.steady_ms > kClocksMaxAgeMs) {
    if (co_await read_clocks()) tracker_.observe(clocks_);
  }
  usage::Ticks snapshot_time;
  if (agent_version_) {
    static const std::vector<Oid> time{child(mib::hwSnapshotTime, {0})};
    const std::vector<snmp::Value> values = co_await client_.get(time);
    snapshot_time = values[0].ticks();
  }

  usage::ProcessTable table =
      co_await read_process_table(client_, settings.max_processes, tracker_.state().usual_rows);
  const bool paused = was_paused(settings);
  const usage::Moment walked_at = channel_.now();
  keep_failure(settings);
  if (table.rows.empty()) {
    if (table.complete) {
      record_->status = Status::no_processes;
      record_->error = "it answers, but shows no process table" + advice_for_processes(*facts_);
      // Once the view is wider, there will be more to know.
      if (!facts_->cpus) facts_due_ms_ = 0;
    }
    co_return usage::UsageByName{};
  }
  if (facts_->platform == &usage::unknown_platform() && shows_linux(table))
    facts_->platform = &usage::linux_platform();
  apply_platform(table, *facts_->platform);
  table.host_ticks = host_ticks;
  table.from_net_snmp = facts_->is_net_snmp;
  table.snapshot_time = snapshot_time;
  co_await names_.resolve(client_, table, label_.encoding, settings);
  // Some processes are then under the wrong name, so a group that is missing may well be running.
  if (client_.failed()) table.complete = false;
  keep_failure(settings);
  if (tracker_.is_restricted(table)) {
    table.complete = false;
    record_->status = Status::partial;
    record_->error = kRestricted;
  }
  if (!names_.cut_short().empty()) {
    say_once(
        "arguments",
        fmt::format("arguments stop at 128 bytes in HOST-RESOURCES, so a group rule may have missed '{}'; "
                    "hostwalk-agent's rules see all of them",
                    names_.cut_short()));
  }

  if (paused) co_return tracker_.read_untimed(table, walked_at);
  usage::UsageByName credit = tracker_.read(table, facts_->cpus);
  if (credit.listed == Listed::as_before && may_be_cached) {
    say_once("cache",
             "its process table has not changed: stock snmpd serves it from a 30 s cache, so CPU is measured "
             "at most every 32 s; hostwalk-agent gives faster readings");
  }
  // A host that has just failed to answer is not asked for more.
  if (credit.listed == Listed::all)
    co_await commands_.add_to(credit, table, client_, label_.encoding, settings.keep_arguments);
  co_return credit;
}

snmp::Task<usage::UsageByName> HostPoller::read_by_name(const config::PollSettings& settings) {
  const auto& last = tracker_.state().reading;
  NameReading reading;
  for (int waits = 0;; ++waits) {
    reading = co_await read_name_table(client_, offer_, settings, usual_names_);
    if (waits == kMostWaitsForScan || client_.failed() || !is_of_an_earlier_poll(reading, clocks_)) break;
    co_await channel_.pause(kWaitForScan);
  }
  if (!client_.failed() && !(reading.has_snapshot && reading.table.complete)) {
    record_->status = Status::partial;
    record_->error = reading.restricted
                         ? kRestricted
                         : "hostwalk-agent gave no whole table of names; see its log (journalctl -u "
                           "hostwalk-agent), and check that snmpd's view includes all of HOSTWALK-MIB, and "
                           "that not many managers walk it at once";
  }
  if (is_of_an_earlier_poll(reading, clocks_)) {
    record_->status = Status::partial;
    record_->error = fmt::format(
        "hostwalk-agent's figures are {} s old, as its scan of /proc is slow or stuck; see its log "
        "(journalctl -u hostwalk-agent)",
        (*clocks_.host_uptime - reading.table.snapshot_time) / 100);
  }
  keep_failure(settings);
  if (!reading.has_snapshot) co_return usage::UsageByName{};
  offer_.pss = reading.pss;
  offer_.learn_from(reading.table);
  usual_names_ = reading.table.rows.size();
  record_->mem_measure = offer_.pss ? "pss" : "rss";
  // An agent that has restarted may have another configuration.
  if (last && last->by_name && last->discontinuity != reading.table.discontinuity) facts_due_ms_ = 0;
  if (!reading.beyond_rules.empty()) {
    say_once("groups",
             fmt::format("hostwalk-agent adds up '{}' itself; a group rule on path, arguments or command "
                         "belongs in its configuration",
                         reading.beyond_rules));
  }
  record_->cpus = reading.cpus;
  co_return tracker_.read(reading.table, reading.cpus);
}

snmp::Task<> HostPoller::add_memory(HostReading host, OptionalInt elapsed_cs, bool was_paused) {
  record_->memory = host.memory;
  MemoryActivity none;
  // After a pause it is not known when the swap counters were read, so no rate ends or starts with them.
  const std::int64_t kills =
      activity_.follow(host.detail ? host.detail->activity : none, was_paused ? std::nullopt : elapsed_cs);
  if (was_paused) activity_.swap_in_kib = activity_.swap_out_kib = std::nullopt;
  if (kills > 0) {
    std::string victims;
    if (offer_.has_details) victims = co_await read_oom_victims(client_, kills, *activity_.oom_kills);
    record_->events.push_back(
        {"oom", fmt::format("out of memory: the kernel killed {}{}{}", counted(kills, "process"),
                            victims.empty() ? "" : ", ", victims)});
  }
  if (host.detail) record_->detail = std::make_shared<const MemoryDetail>(std::move(*host.detail));
}

void HostPoller::add_load(const HostReading& host, OptionalInt elapsed_cs) {
  record_->load = usage::cpu_shares(std::exchange(cpu_, host.cpu), host.cpu, elapsed_cs, record_->cpus);
  record_->load.load1 = host.load.load1;
  record_->load.pressure_cpu = host.load.pressure_cpu;
  record_->load.pressure_io = host.load.pressure_io;
}

/// They come last, as a mount that hangs can stall an agent. The rest of the poll stands if they fail.
snmp::Task<> HostPoller::add_file_systems(bool from_our_agent, const config::PollSettings& settings) {
  std::vector<usage::DiskReading> disks;
  if (from_our_agent) {
    disks = co_await read_hostwalk_disks(client_, disks_.size(), label_.encoding);
  } else {
    disks = co_await read_standard_disks(client_, facts_->disk_rows, label_.encoding);
  }
  if (const auto failure = client_.take_failure()) {
    record_->error += fmt::format("{}its file systems are unknown: {}", record_->error.empty() ? "" : "; ",
                                  reason_for_breaking_off(*failure, settings));
  }
  if (disks.size() == kMostFileSystems)
    say_once("disks", fmt::format("only its {} fullest file systems are kept", kMostFileSystems));
  record_->file_systems = usage::follow_disks(disks_, disks, clocks_.own.wall_ms);
}

void HostPoller::say_once(std::string_view topic, std::string_view message) {
  if (said_.insert(topic).second) log::info("{}: {}", label_.name, message);
}

}  // namespace hostwalk::collect

// Writes a made-up fleet's history up to now, through the real writer, and prints the time of its spike.
// Usage: make_history FILE MINUTES [MORE_HOSTS [MINUTES_AGO]]
#include <cmath>
#include <cstdio>
#include <numbers>

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "model/attribution.hpp"
#include "model/slice.hpp"
#include "storage/write/roster.hpp"
#include "storage/write/silences.hpp"
#include "storage/write/writer.hpp"

namespace hostwalk::test {
namespace {

constexpr std::int64_t kMib = 1024;
constexpr std::int64_t kGib = 1024 * kMib;

struct Program {
  std::string name;
  double cpu_percent = 0;
  std::int64_t mem_kib = 0, count = 1;
};

struct Machine {
  std::string name;
  std::vector<std::string> tags;
  std::int64_t cpus = 4, total_kib = 16 * kGib;
  std::vector<Program> programs;
};

std::vector<Machine> machines(int more) {
  const std::vector<Program> web{
      {"php-fpm", 95, 3 * kGib, 24}, {"nginx", 32, 180 * kMib, 5}, {"varnishd", 18, 2 * kGib, 2}};
  const std::vector<Program> db{{"postgres", 170, 14 * kGib, 42},
                                {"pgbouncer", 36, 24 * kMib},
                                {"patroni", 14, 90 * kMib},
                                {"wal-g", 22, 200 * kMib}};
  std::vector<Machine> all{
      {"db1", {"db", "eu"}, 8, 32 * kGib, db},
      {"db2", {"db", "us"}, 8, 32 * kGib, {{"postgres", 60, 11 * kGib, 12}, db[1], db[2]}},
      {"web1", {"web", "eu"}, 4, 16 * kGib, web},
      {"web2", {"web", "eu"}, 4, 16 * kGib, web},
      {"web3", {"web", "us"}, 4, 8 * kGib, web},
      {"web10", {"web", "us"}, 4, 16 * kGib, web},
      {"billing",
       {"app", "eu"},
       4,
       16 * kGib,
       {{"java", 120, 13 * kGib, 2}, {"redis-server", 12, 600 * kMib}}},
      {"mail", {"eu"}, 2, 4 * kGib, {{"clamd", 14, kGib}, {"dovecot", 6, 300 * kMib, 31}}},
      {"lab", {"test"}, 2, 4 * kGib, {{"<img src=x onerror=alert(1)>", 30, kGib}, {"a*[b] &c+d", 9, kMib}}},
      {"printer", {"office"}, 1, kGib, {}},
      {"nas", {"office"}, 2, 2 * kGib, {{"smbd", 20, 300 * kMib, 6}}},
      {"win1", {"office"}, 4, 8 * kGib, {{"sqlservr.exe", 45, 5 * kGib}}},
      {"switch", {"office"}, 1, kGib, {{"lldpd", 2, 4 * kMib}}},
      {"old-web", {"web"}, 4, 8 * kGib, {{"apache2", 20, kGib, 9}}},
  };
  for (int i = 0; i < more; ++i) {
    Machine& machine = all.emplace_back(Machine{fmt::format("node{}", i), {"grid"}, 4, 16 * kGib, web});
    for (int j = 0; j < 130; ++j)
      machine.programs.push_back({fmt::format("service-{}", j), j % 7 == 0 ? 1.0 : 0, kMib});
  }
  for (Machine& machine : all) {
    machine.programs.insert(machine.programs.end(), {{"sshd", 0.4, 12 * kMib, 2},
                                                     {"systemd", 0.8, 20 * kMib, 2},
                                                     {"snmpd", 0.5, 14 * kMib},
                                                     {"kworker", 4, 0, 30},
                                                     {"cron", 0, 3 * kMib},
                                                     {"rsyslogd", 2, 9 * kMib},
                                                     {"(other)", 6, 0, 0}});
  }
  return all;
}

/// From 0 to 1, the same in every run.
double noise(const std::string& key, UnixTime time) {
  return static_cast<double>(stable_hash(key + std::to_string(time)) % 1000) / 1000;
}

MemoryDetail detail_of(const Memory& memory, bool is_short) {
  MemoryDetail detail{
      .activity = {.pressure_some = is_short ? 2300 : 12, .pressure_full = is_short ? 900 : 0}};
  const auto set = [&](Pool pool, OptionalInt kib) { detail.pools.at(static_cast<std::size_t>(pool)) = kib; };
  set(Pool::free, memory.free_kib);
  set(Pool::anonymous, *memory.used_kib - kGib);
  set(Pool::page_cache, memory.cached_kib);
  set(Pool::slab_unreclaimable, 600 * kMib);
  set(Pool::page_tables, 380 * kMib);
  detail.nodes = {{0, *memory.total_kib / 2, *memory.free_kib / 5},
                  {1, *memory.total_kib / 2, *memory.free_kib * 4 / 5}};
  return detail;
}

/// What hostwalk-agent adds to the names.
void add_details(PollRecord& poll) {
  const auto add = [](std::vector<Sample>& samples, const std::string& label, const Figures& figures) {
    auto found = std::ranges::find(samples, label, &Sample::label);
    add_known((found != samples.end() ? *found : samples.emplace_back(label)).figures, figures);
  };
  for (Sample& name : poll.names) {
    const bool is_dump = name.label == "pg_dump";
    name.figures[kRead] = name.label == "postgres" ? *name.cpu_cs() * 30 : 0;
    name.figures[kWrite] = is_dump ? 180 * kMib * 60 : name.label == "wal-g" ? *name.cpu_cs() * 90 : 0;
    const Attribution who =
        is_dump ? Attribution{name.label, name.label, "backup", "cron.service",
                              "cron > sh /etc/cron.daily/backup"}
                : Attribution{name.label, name.label, name.mem_kib() > 20 * kMib ? "postgres" : "root",
                              name.label + ".service", "systemd"};
    add(poll.users, who.user, name.figures);
    add(poll.services, name.label == "(other)" ? name.label : who.service, name.figures);
    if (name.cpu_cs() > 400 && name.count() > 0) add(poll.commands, to_label(who), name.figures);
  }
}

void add_load_and_disks(PollRecord& poll, const Machine& machine, bool is_spike) {
  std::int64_t busy = 0;  // 1/100 percent of a core
  for (const Sample& name : poll.names) busy += *name.cpu_cs() * 100 / 60;
  const auto hundredths = [&](const char* what, double level) {
    return std::llround(level * 100 * (0.5 + noise(machine.name + what, poll.time)));
  };
  const std::int64_t iowait = is_spike ? 2200 : hundredths("iowait", 1.5);
  poll.load = {(busy + iowait * machine.cpus) / 100, busy * 8 / 10 / machine.cpus,
               busy * 2 / 10 / machine.cpus, iowait, hundredths("steal", 0.4)};
  const bool is_filling = machine.name == "mail";
  const std::int64_t used =
      is_filling ? 9340 : 3000 + static_cast<std::int64_t>(4000 * noise(machine.name, 0));
  const OptionalInt inodes = machine.name.starts_with("db") ? OptionalInt(1200) : std::nullopt;
  poll.file_systems = {{"/", 20 * kGib, 20 * kGib / 4, 2500, inodes, {}, kPollsForTrend},
                       {"/var", 500 * kGib, 500 * kGib * used / 10'000, used, inodes,
                        is_filling ? OptionalInt(3 * kDay) : std::nullopt, kPollsForTrend}};
}

/// A host whose agent gives less than the others'.
void take_away(PollRecord& poll) {
  const std::string& name = poll.host.name;
  if (name == "nas") {
    poll.status = Status::partial;
    poll.listed = Listed::some;
    poll.error =
        "the reading broke off: no answer; if the agent is slow, raise --timeout or timeout in [poll]";
  } else if (name == "win1") {
    poll.system = "Windows Server 2022";
    poll.memory = settle({.total_kib = poll.memory.total_kib, .free_kib = poll.memory.available_kib},
                         {.ram_row_used_kib = poll.memory.used_kib});
    poll.load = {};
    poll.file_systems = {{"C:\\", 100 * kGib, 61 * kGib, 6100, {}, {}, kPollsForTrend}};
  } else if (name == "switch") {
    poll.memory = {};
    poll.load = {};
    poll.file_systems.clear();
  }
}

PollRecord poll_of(const Machine& machine, UnixTime time, UnixTime spike) {
  PollRecord poll{.host = {machine.name, machine.name + ".example.net", machine.tags}, .time = time};
  const UnixTime back = spike - 3 * kHour;
  const bool has_outage = machine.name == "db1";
  if (machine.name == "printer" || (has_outage && time >= back - 2400 && time < back)) {
    poll.status = Status::down;
    poll.error = "no answer; check that the agent runs, the firewall, the community and the version";
    return poll;
  }
  const bool has_rebooted = has_outage && time == back;
  if (has_rebooted) poll.events.push_back({"reboot", "the host restarted; it has been up for 50 s"});
  poll.system = "Linux 6.1.0 x86_64";
  poll.source = "host-resources";
  poll.mem_measure = "rss";
  poll.uptime_seconds = has_outage && time >= back ? time - back + 50 : 4'000'000 + time - spike;
  poll.cpus = machine.cpus;
  poll.listed = Listed::all;
  poll.elapsed_cs = has_rebooted ? OptionalInt() : 6000;

  std::vector<Program> programs = machine.programs;
  const bool is_spike = has_outage && time >= spike - 120 && time <= spike + 300;
  if (is_spike) programs.push_back({"pg_dump", 520, 9 * kGib, 6});
  const double hour = static_cast<double>((time - spike) % kDay) / kHour;
  const double daylight = 1 - 0.55 * std::cos(hour / 12 * std::numbers::pi);
  std::int64_t used_kib = 500 * kMib;
  for (const Program& program : programs) {
    const std::string key = machine.name + program.name;
    const double load =
        program.name == "pg_dump" || program.cpu_percent == 0
            ? 1
            : daylight * (0.7 + 0.3 * noise(key, time - spike) + 0.3 * noise(key, (time - spike) / 1500));
    const std::int64_t mem_kib = program.cpu_percent > 0
                                     ? std::llround(static_cast<double>(program.mem_kib) * (0.9 + 0.1 * load))
                                     : program.mem_kib;
    poll.names.emplace_back(program.name, std::llround(60 * program.cpu_percent * load),
                            program.count > 0 ? mem_kib : OptionalInt(), program.count);
    used_kib += mem_kib;
  }
  const std::int64_t available_kib = std::max(machine.total_kib - used_kib, 200 * kMib);
  poll.memory = settle({.total_kib = machine.total_kib,
                        .free_kib = available_kib / 4,
                        .cached_kib = available_kib * 3 / 4,
                        .available_kib = available_kib,
                        .swap_total_kib = 2 * kGib,
                        .swap_used_kib = (has_outage && time >= spike - 120 ? 700 : 40) * kMib},
                       {});
  if (machine.name.starts_with("db")) {
    poll.source = "hostwalk";
    // db2 stalls once, at a poll that does not have its hour's most memory in use.
    const bool is_stalled = is_spike || (machine.name == "db2" && time == spike + 2 * kHour);
    poll.detail = std::make_shared<MemoryDetail>(detail_of(poll.memory, is_stalled));
    add_details(poll);
  }
  add_load_and_disks(poll, machine, is_spike);
  take_away(poll);
  return poll;
}

std::vector<Event> judge(const PollRecord& poll, WatchState& state) {
  Alerts& alerts = state.alerts;
  const bool is_down = !answered(poll.status);
  if (is_down && alerts.try_emplace("reachable", Alert{poll.time, true}).second)
    return {{"alert", "down: no answer", "reachable"}};
  if (!is_down && alerts.erase("reachable") > 0) return {{"clear", "the host answers", "reachable"}};
  return {};
}

}  // namespace
}  // namespace hostwalk::test

int main(int argc, char** argv) try {
  using namespace hostwalk;
  const std::vector<std::string> words(argv, argv + argc);
  const auto fleet = test::machines(words.size() > 3 ? std::stoi(words[3]) : 0);
  const UnixTime end = floor_to(unix_now(), 60) - 60 * (words.size() > 4 ? std::stol(words[4]) : 0);
  const UnixTime spike = parse_time("03:00", end - 1200, "the spike");
  storage::Writer writer(words.at(1));
  // A long history also has a night of db1, twenty days earlier, whose polls have expired.
  if (const UnixTime night = spike - 20 * kDay; std::stol(words.at(2)) > 1440) {
    for (UnixTime time = night - 2 * kHour; time <= night + 3 * kHour; time += 60)
      writer.write(std::array{test::poll_of(fleet.front(), time, night)});
    while (writer.tidy({.polls = std::chrono::hours(1)}, night + 5 * kHour)) {
    }
  }
  for (UnixTime time = end - 60 * std::stol(words.at(2)); time <= end; time += 60) {
    std::vector<PollRecord> round;
    round.reserve(fleet.size());
    for (const auto& machine : fleet) round.push_back(test::poll_of(machine, time, spike));
    writer.write(round, test::judge);
    while (writer.pack_some()) {
    }
  }
  writer.change([&](storage::Connection& db) {
    std::unordered_set<std::string> listed;
    for (const auto& machine : fleet) listed.insert(machine.name);
    listed.erase("old-web");
    storage::Roster(db, end).retire_all_but(listed);
    storage::start_silence(
        db, {.hosts = {"printer"}, .since = end, .until = end + kDay, .reason = "waits for toner"});
  });
  fmt::print("{}\n", spike);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

#include "tests/support/made_up_host.hpp"

#include <numbers>
#include <random>

#include "poller/usage/disk_trend.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

constexpr std::int64_t kCpus = 8;
constexpr std::int64_t kGibInKib = 1 << 20;

Minute calm_minute(UnixTime time, std::mt19937& random) {
  const auto noisy = [&](double level, double share) {
    return std::max(0.0, level * (1 + std::normal_distribution(0.0, share)(random)));
  };
  const auto sometimes = [&](double chance, double level) {
    return std::bernoulli_distribution(chance)(random) ? level : 0.0;
  };
  // From 0 at 03:00 to 1 at 15:00.
  const double day =
      0.5 - std::cos(2 * std::numbers::pi * static_cast<double>(time % kDay - 3 * kHour) / kDay) / 2;
  const auto service = [](const std::string& name, const std::string& user) {
    return Attribution{name, name, user, name + ".service", "systemd"};
  };
  Minute minute{time,
                {{service("postgres", "postgres"), noisy(60 + 140 * day, 0.2), noisy(6000, 0.01),
                  noisy(2 + 6 * day, 0.5)},
                 {service("nginx", "www-data"), noisy(5 + 45 * day, 0.3), 300},
                 {service("java", "app"), noisy(10 + 30 * day, 0.3) + sometimes(0.02, 20), noisy(2500, 0.05)},
                 {service("redis-server", "redis"), noisy(4, 0.5), 500},
                 {service("sshd", "root"), sometimes(0.05, 3), 8}},
                noisy(1 + 3 * day, 0.5),
                noisy(0.5, 1),
                noisy(2 + 5 * day, 0.5)};
  if (time % 900 == 0) minute.jobs.push_back(cron_script("/opt/jobs/collect.py", noisy(60, 0.2)));
  // Logs that are rotated each night, and temporary files.
  minute.data_used_gib += 8.0 * static_cast<double>(time % kDay) / kDay + noisy(0.001, 1);
  return minute;
}

void add_job(std::vector<Sample>& samples, const std::string& label, const Job& job, bool has_io) {
  auto found = std::ranges::find(samples, label, &Sample::label);
  if (found == samples.end()) found = samples.emplace(found, label);
  Figures figures =
      Sample(label, std::llround(job.cpu_percent * 60), std::llround(job.mem_mib * 1024), 1).figures;
  if (has_io) {
    figures[kRead] = 0;
    figures[kWrite] = std::llround(job.write_mib_per_second * 1024 * 60);
  }
  add_known(found->figures, figures);
}

}  // namespace

Job& Minute::job(std::string_view name) {
  return *std::ranges::find(jobs, name, [](const Job& each) -> std::string_view { return each.who.name; });
}

Job cron_script(const std::string& path, double cpu_percent, double mem_mib) {
  return {{"python3", "python3 " + path, "backup", "cron.service", "cron > sh"}, cpu_percent, mem_mib};
}

std::vector<PollRecord> MadeUpHost::polls(UnixTime since, UnixTime until) const {
  const auto hundredths = [](double value) { return OptionalInt(std::llround(value * 100)); };
  std::mt19937 random(seed);
  std::vector<usage::DiskTrend> trends;
  std::vector<PollRecord> records;
  double swap_used_kib = 0;
  for (UnixTime time = since + 60; time <= until; time += 60) {
    Minute minute = calm_minute(time, random);
    stage(minute);
    if (minute.is_down) {
      records.push_back(failed_poll(name, time));
      continue;
    }
    PollRecord& poll = records.emplace_back(poll_of(name, time, 6000, {}));
    poll.cpus = kCpus;
    poll.events = minute.events;
    double cpu_percent = minute.unseen_cpu_percent;
    double used_kib = kGibInKib;
    for (const Job& job : minute.jobs) {
      cpu_percent += job.cpu_percent;
      used_kib += job.mem_mib * 1024;
      add_job(poll.names, job.who.name, job, !is_stock);
      if (is_stock) continue;
      add_job(poll.users, job.who.user, job, true);
      add_job(poll.services, job.who.service, job, true);
      add_job(poll.commands, to_label(job.who), job, true);
    }
    for (Sample& service : poll.services) {
      if (minute.throttled.contains(service.label))
        service.figures[kThrottled] = std::llround(minute.throttled[service.label] * 60);
    }
    swap_used_kib += minute.swap_mib_per_second * 1024 * 60;
    poll.memory =
        settle({.total_kib = 16 * kGibInKib,
                .free_kib = 50'000,
                .available_kib = std::max<std::int64_t>(16 * kGibInKib - std::llround(used_kib), 50'000),
                .swap_total_kib = 64 * kGibInKib,
                .swap_used_kib = std::llround(swap_used_kib)},
               {});
    const double busy = std::min(cpu_percent / kCpus, 100.0);
    poll.load = {hundredths(cpu_percent / 100), hundredths(busy * 0.8), hundredths(busy * 0.2),
                 hundredths(minute.iowait), hundredths(minute.steal)};
    const std::int64_t disk_kib = std::llround(std::min(minute.data_used_gib, 100.0) * kGibInKib);
    const usage::DiskReading disk{{"/data", 100 * kGibInKib, disk_kib, disk_kib * 100 / kGibInKib},
                                  100 * kGibInKib - disk_kib};
    const usage::DiskReading image{{"/mnt/image", 1000, 1000, 10'000}, 0};
    poll.file_systems = usage::follow_disks(trends, std::array{disk, image}, time * 1000);
    if (is_stock) continue;
    poll.source = "hostwalk";
    poll.load.pressure_io = hundredths(minute.pressure_io);
    poll.detail = std::make_shared<const MemoryDetail>(MemoryDetail{
        .activity = {.pressure_some = hundredths(minute.pressure_memory),
                     .swap_in_kib_per_second = 0,
                     .swap_out_kib_per_second = std::llround(minute.swap_mib_per_second * 1024)}});
  }
  return records;
}

}  // namespace hostwalk::test

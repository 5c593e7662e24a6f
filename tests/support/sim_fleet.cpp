#include "tests/support/sim_fleet.hpp"

#include <array>

#include "mibs/standard_oids.hpp"

namespace hostwalk::test {
namespace {

constexpr std::size_t kChurning = 10;
constexpr std::size_t kUptime = 3;  // in place of a column
const std::array<const Oid*, 3> kColumns{&mib::hrSWRunName, &mib::hrSWRunPerfCPU, &mib::hrSWRunPerfMem};

/// Each of the first kNames processes has a name of its own, and does that name's work.
std::int64_t process_percent(std::size_t host, std::size_t process) {
  return process < FleetMib::kNames && process % 6 == 0 ? static_cast<std::int64_t>(1 + (host + process) % 20)
                                                        : 0;
}

}  // namespace

FleetMib::FleetMib(bool churn) : churn_(churn) {
  constexpr std::int64_t kTotal = 16'000'000;
  rest_.set(mib::sysDescr, 0, text("Linux simulated 6.1.0 x86_64"));
  rest_.set(mib::hrMemorySize, 0, integer(kTotal));
  rest_.set_cpus(kCpus);
  rest_.set_storage(1, 2, "Physical memory", 1024, kTotal, 12'000'000);
  rest_.set_storage(6, 1, "Memory buffers", 1024, kTotal, 100'000);
  rest_.set_storage(7, 1, "Cached memory", 1024, 7'000'000, 7'000'000);
  rest_.set_storage(10, 3, "Swap space", 1024, 2'000'000, 0);
  rest_.set_storage(36, 4, "/", 4096, 50'000'000, 1'000'000);
  for (const auto& [ids, kib] : {std::pair(mib::memTotalReal, kTotal),
                                 {mib::memAvailReal, 4'000'000},
                                 {mib::memBuffer, 100'000},
                                 {mib::memCached, 7'000'000},
                                 {mib::memShared, 50'000},
                                 {mib::memTotalSwap, 2'000'000},
                                 {mib::memAvailSwap, 2'000'000}}) {
    rest_.set(child(mib::ucdMemory, {ids.narrow}), 0, integer(kib));
    rest_.set(child(mib::ucdMemory, {ids.wide}), 0, counter64(kib));
  }
  rest_.set(mib::memSysAvail, 0, counter64(10'000'000));
}

void FleetMib::become(std::size_t host) {
  host_ = host;
  uptime_cs_ = 8'640'000 + (std::chrono::steady_clock::now() - started_) / std::chrono::milliseconds(10);
}

std::string FleetMib::process_name(std::size_t name) { return "service-" + std::to_string(name); }

std::int64_t FleetMib::cpu_percent(std::size_t host, std::size_t name) { return process_percent(host, name); }

SubId FleetMib::pid(std::size_t process) const {
  const bool churns = churn_ && process >= kProcesses - kChurning;
  return 1 + process * 37 + (churns ? uptime_cs_ / 100 * 1000 : 0);
}

std::int64_t FleetMib::figure_for(std::size_t column, std::size_t process) const {
  const std::int64_t percent = process_percent(host_, process);
  if (column == kUptime) return uptime_cs_;
  if (column == 1) return 5 + uptime_cs_ * percent / 100;
  return static_cast<std::int64_t>(2000 + process * 997) + (percent > 0 ? uptime_cs_ / 100 % 64 * 4 : 0);
}

std::int64_t FleetMib::figure_or_placeholder(std::size_t column, std::size_t process) const {
  const bool varies = column == kUptime || process_percent(host_, process) > 0;
  return uses_placeholders_ && varies ? kPlaceholder << 16 | static_cast<std::int64_t>(column << 8 | process)
                                      : figure_for(column, process);
}

SimValue FleetMib::cell(std::size_t column, std::size_t process) const {
  if (column > 0) return integer(figure_or_placeholder(column, process));
  const bool churns = churn_ && process >= kProcesses - kChurning;
  return text(churns ? "job" + std::to_string(pid(process)) : process_name(process % kNames));
}

std::optional<SimValue> FleetMib::get(OidView name) const {
  if (name.size() > 2 && (starts_with(name, mib::sysUpTime) || starts_with(name, mib::hrSystemUptime)))
    return ticks(figure_or_placeholder(kUptime, 0));
  return rest_.get(name);
}

std::optional<SimCell> FleetMib::next(OidView name) const {
  auto other = rest_.next(name);
  for (std::size_t column = 0; column < kColumns.size(); ++column) {
    const Oid& root = *kColumns[column];
    std::size_t process = 0;
    if (starts_with(name, root) && name.size() > root.size()) {
      process = std::min<std::size_t>(name[root.size()] / 37, kProcesses - kChurning);
      while (process < kProcesses && pid(process) <= name[root.size()]) ++process;
    } else if (precedes(root, name)) {
      continue;
    }
    if (other && precedes(other->name, root)) break;
    if (process < kProcesses) return SimCell{child(root, {pid(process)}), cell(column, process)};
  }
  return other;
}

}  // namespace hostwalk::test

#include "agent/snapshot/names.hpp"

#include "common/log.hpp"
#include "model/process_name.hpp"

namespace hostwalk::agent {
namespace {

/// A name is busy if it uses 1% of a core in an interval. In a short interval it must also use more than
/// starting a small program takes.
constexpr double kBusyCores = 0.01;
constexpr std::int64_t kLeastBusyNs = 2 * kNsPerCs;
/// A busy name keeps its row for ten minutes, so that a manager that polls seldom still reads its CPU.
constexpr std::int64_t kBusyLatelyCs = 60'000;
/// How many names may wait for the next scan, beyond those that the table holds.
constexpr std::size_t kMostWaitingNames = 20'000;

/// What a name's claim to a row rests on, the weakest first.
enum class Claim { ended, running, busy_lately, busy_now };

}  // namespace

void NameTotals::add(const Figures& gauges, std::int64_t more_threads, OptionalInt more_pss_kib) {
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    if (kProcessMetrics[i].kind == MetricKind::gauge) figures[i] = add_if_known(figures[i], gauges[i]);
  }
  threads += more_threads;
  pss_kib = add_if_known(pss_kib, more_pss_kib);
}

void NameAccounts::credit(const std::string& name, std::int64_t cpu_ns) {
  if (cpu_ns <= 0) return;
  accounts_[name].new_cpu_ns += cpu_ns;
  if (accounts_.size() > most_names_ + kMostWaitingNames) limit_names_without_row();
}

/// Exit records can bring new names without end while nobody polls. Only the busier half of them is kept.
void NameAccounts::limit_names_without_row() {
  std::vector<Accounts::iterator> waiting;
  for (auto entry = accounts_.begin(); entry != accounts_.end(); ++entry) {
    if (!entry->second.has_row && entry->first != kOverflowName) waiting.push_back(entry);
  }
  const auto middle = waiting.begin() + std::ssize(waiting) / 2;
  std::ranges::nth_element(waiting, middle, {}, [](const auto& entry) { return entry->second.new_cpu_ns; });
  waiting.erase(middle, waiting.end());
  move_to_overflow(waiting);
}

void NameAccounts::move_to_overflow(const std::vector<Accounts::iterator>& entries) {
  log::warn_once("names",
                 fmt::format("there are over {} process names (max_names); the least busy are added up as {}",
                             most_names_, kOverflowName));
  // Adding a name to the map can invalidate the iterators, so the sum is made outside it.
  auto node = accounts_.extract(std::string(kOverflowName));
  Account overflow = node ? std::move(node.mapped()) : Account{};
  for (const auto& entry : entries) {
    const Account& account = entry->second;
    // Managers have read the counter's whole centiseconds under the old name, and would count them twice.
    overflow.new_cpu_ns += account.new_cpu_ns + account.counter_ns % kNsPerCs;
    overflow.totals.add(account.totals.figures, account.totals.threads, account.totals.pss_kib);
    accounts_.erase(entry);
  }
  accounts_.emplace(kOverflowName, std::move(overflow));
}

void NameAccounts::expire() {
  std::erase_if(accounts_, [&](const auto& entry) {
    const Account& account = entry.second;
    return account.new_cpu_ns == 0 && account.totals.count() == 0 &&
           last_time_cs_.value_or(0) - account.active_at_cs >= expiry_cs_;
  });
}

void NameAccounts::note_activity(std::int64_t time_cs) {
  // The first scan credits whole lives, over no known time. They are ranked as if used in a minute.
  const auto interval_cs =
      static_cast<double>(last_time_cs_ ? std::max<std::int64_t>(time_cs - *last_time_cs_, 1) : 6000);
  const double fading = std::exp2(-interval_cs / kBusyLatelyCs);
  for (auto& [name, account] : accounts_) {
    const double cores = static_cast<double>(account.new_cpu_ns) / kNsPerCs / interval_cs;
    const bool is_busy = cores >= kBusyCores && account.new_cpu_ns >= kLeastBusyNs;
    if (is_busy) account.busy_at_cs = time_cs;
    account.recent_cores = is_busy ? cores : std::max(cores, account.recent_cores * fading);
  }
}

/// Leaves as many names as the table holds, with kOverflowName as one of them.
void NameAccounts::keep_busiest(std::int64_t time_cs) {
  const std::size_t room = most_names_ - 1;
  if (accounts_.size() - accounts_.count(std::string(kOverflowName)) <= room) return;

  std::vector<std::pair<std::pair<Claim, double>, Accounts::iterator>> ranked;
  for (auto entry = accounts_.begin(); entry != accounts_.end(); ++entry) {
    const auto& [name, account] = *entry;
    if (name == kOverflowName) continue;
    Claim claim = account.totals.count() > 0 ? Claim::running : Claim::ended;
    if (account.busy_at_cs > time_cs - kBusyLatelyCs)
      claim = account.busy_at_cs == time_cs ? Claim::busy_now : Claim::busy_lately;
    // A large process matters also while it sleeps: a GiB weighs as much as 1% of a core.
    double weight = account.recent_cores +
                    kBusyCores * static_cast<double>(account.totals.figures[kMem].value_or(0)) / (1 << 20);
    // A name keeps its row against one that is about as busy, so that rows do not come and go at each scan.
    if (account.has_row) weight = weight * (claim == Claim::busy_now ? 1.25 : 2) + 1e-12;
    ranked.emplace_back(std::pair(claim, weight), entry);
  }
  const auto first_left_out = ranked.begin() + static_cast<std::ptrdiff_t>(room);
  std::ranges::nth_element(ranked, first_left_out, std::greater(),
                           [](const auto& each) { return each.first; });
  std::vector<Accounts::iterator> left_out;
  for (auto each = first_left_out; each != ranked.end(); ++each) left_out.push_back(each->second);
  move_to_overflow(left_out);
}

std::vector<NameTotals> NameAccounts::totals(const Processes& processes, std::int64_t time_cs) {
  for (auto& [name, account] : accounts_) account.totals = {};
  for (const Process& process : processes) {
    if (process.stat.is_dead()) continue;
    accounts_[process.identity->name].totals.add(process.gauges(), process.stat.threads, process.pss_kib);
  }
  note_activity(time_cs);
  keep_busiest(time_cs);

  constexpr std::int64_t kMarkEveryCs = 3000;
  const bool is_first = !marks_cs_;
  const bool moves_marks = is_first || time_cs - (*marks_cs_)[1] >= kMarkEveryCs;
  if (moves_marks) marks_cs_ = {is_first ? time_cs : (*marks_cs_)[1], time_cs};
  const std::int64_t span_cs = time_cs - (*marks_cs_)[0];
  last_time_cs_ = time_cs;

  std::vector<NameTotals> rows;
  rows.reserve(accounts_.size());
  for (auto& [name, account] : accounts_) {
    if (account.new_cpu_ns > 0 || account.totals.count() > 0) account.active_at_cs = time_cs;
    account.counter_ns += std::exchange(account.new_cpu_ns, 0);
    account.has_row = true;
    auto& at_marks = account.counter_ns_at_marks;
    if (moves_marks) at_marks = {is_first ? account.counter_ns : at_marks[1], account.counter_ns};
    NameTotals& row = rows.emplace_back(account.totals);
    row.name = name;
    row.figures[kCpu] = account.counter_ns / kNsPerCs;
    if (span_cs > 0)
      row.cpu_percent_hundredths = (account.counter_ns - at_marks[0]) / (kNsPerCs / 10'000) / span_cs;
  }
  std::ranges::sort(
      rows, {}, [](const NameTotals& row) { return std::pair(row.name.size(), std::string_view(row.name)); });
  return rows;
}

}  // namespace hostwalk::agent

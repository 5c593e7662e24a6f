#include "agent/snapshot/accounts.hpp"

#include "common/log.hpp"
#include "model/leaders.hpp"
#include "model/process_name.hpp"

namespace hostwalk::agent {
namespace {

/// A busy label keeps its row for ten minutes, so that a manager that polls seldom still reads its counters.
constexpr std::int64_t kBusyLatelyCs = 60'000;
/// How many labels may wait for the next scan, beyond those that the table holds.
constexpr std::size_t kMostWaitingLabels = 2000;

/// What a label's claim to a row rests on, the weakest first.
enum class Claim { ended, running, busy_lately, busy_now, large };

/// How many of the nanoseconds or bytes that are credited make one count in the MIB.
std::int64_t parts_in_count(std::size_t metric) {
  return kProcessMetrics[metric].unit == Unit::percent ? kNsPerCs : 1024;
}

}  // namespace

Running::Running() {
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    if (!kProcessMetrics[i].only_for) figures[i] = 0;
  }
}

Running::Running(const Process& process)
    : figures(process.figures()), threads(process.stat.threads), pss_kib(process.pss_kib) {}

void Running::add(const Running& more) {
  for (std::size_t i = 0; i < figures.size(); ++i) figures[i] = add_if_known(figures[i], more.figures[i]);
  threads += more.threads;
  pss_kib = add_if_known(pss_kib, more.pss_kib);
}

std::int64_t Accounts::Account::effort_ns() const {
  constexpr std::int64_t kNsForByte = 10;  // 1 MiB a second weighs as much as 1% of a core
  return credited[kCpu] + kNsForByte * (credited[kRead] + credited[kWrite]);
}

void Accounts::credit(const std::string& label, std::size_t metric, std::int64_t amount) {
  if (amount <= 0) return;
  accounts_[label].credited[metric] += amount;
  if (accounts_.size() > most_rows_ + kMostWaitingLabels) limit_labels_without_row();
}

void Accounts::offer_busiest(const std::string& label, const Busiest& process) {
  const auto found = accounts_.find(label);
  if (found == accounts_.end()) return;
  if (Busiest& busiest = found->second.busiest; !busiest.is_busier_than(process)) busiest = process;
}

void Accounts::add_running(const std::string& label, const Running& processes) {
  accounts_[label].running.add(processes);
}

void Accounts::set_figure(const std::string& label, std::size_t metric, OptionalInt figure) {
  if (const auto found = accounts_.find(label); found != accounts_.end())
    found->second.running.figures[metric] = figure;
}

/// Exit records can bring new labels without end while nobody polls. Only the busier half of them is kept.
void Accounts::limit_labels_without_row() {
  std::vector<Map::iterator> waiting;
  for (auto entry = accounts_.begin(); entry != accounts_.end(); ++entry) {
    if (entry->second.number == 0 && entry->first != kOverflowName) waiting.push_back(entry);
  }
  const auto middle = waiting.begin() + std::ssize(waiting) / 2;
  std::ranges::nth_element(waiting, middle, {}, [](const auto& entry) { return entry->second.effort_ns(); });
  waiting.erase(middle, waiting.end());
  move_to_overflow(waiting);
}

void Accounts::move_to_overflow(const std::vector<Map::iterator>& entries) {
  // Most commands never have a row, and their names have their figures.
  if (dimension_ == kByCommand) {
    for (const auto& entry : entries) accounts_.erase(entry);
    return;
  }
  const std::string_view what = dimension_ == kByName ? "process name" : kDimensions[dimension_].name;
  log::warn_once(std::string(what),
                 fmt::format("there are over {} {}s (max_names); the least busy are added up as {}",
                             most_rows_, what, kOverflowName));
  // Adding a label to the map can invalidate the iterators, so the sum is made outside it.
  auto node = accounts_.extract(std::string(kOverflowName));
  Account overflow = node ? std::move(node.mapped()) : Account{};
  for (const auto& entry : entries) {
    const Account& account = entry->second;
    // Managers have read the counters' whole counts under the old label, and would count them twice.
    for (std::size_t i = 0; i < kMostMetrics; ++i)
      overflow.credited[i] += account.credited[i] + account.counters[i] % parts_in_count(i);
    overflow.running.add(account.running);
    accounts_.erase(entry);
  }
  accounts_.emplace(kOverflowName, std::move(overflow));
}

void Accounts::expire() {
  std::erase_if(accounts_, [&](const auto& entry) {
    const Account& account = entry.second;
    return account.effort_ns() == 0 && last_time_cs_.value_or(0) - account.active_at_cs >= expiry_cs_;
  });
}

void Accounts::note_activity(std::int64_t time_cs) {
  // The first scan credits whole lives, over no known time. They are ranked as if used in a minute.
  const std::int64_t interval_cs = last_time_cs_ ? std::max<std::int64_t>(time_cs - *last_time_cs_, 1) : 6000;
  const double fading = std::exp2(-static_cast<double>(interval_cs) / kBusyLatelyCs);
  for (auto& [label, account] : accounts_) {
    const double cores =
        static_cast<double>(account.effort_ns()) / kNsPerCs / static_cast<double>(interval_cs);
    const Counters& used = account.credited;
    const bool is_busy = is_notable_cpu(std::max(used[kCpu], used[kWait]) / kNsPerCs, interval_cs) ||
                         is_notable_io((used[kRead] + used[kWrite]) / 1024, interval_cs);
    if (is_busy) account.busy_at_cs = time_cs;
    account.recent_cores = is_busy ? cores : std::max(cores, account.recent_cores * fading);
  }
}

/// There are few rows for commands, and a storm of small ones must not push out those that hold the memory.
void Accounts::mark_large() {
  std::vector<Account*> all;
  for (auto& [label, account] : accounts_) {
    account.is_large = false;
    all.push_back(&account);
  }
  for (const auto& [metric, most] :
       {std::pair<std::size_t, std::ptrdiff_t>(kMem, 8), {kSwap, 2}, {kFiles, 2}}) {
    const auto figure = [place = metric](const Account* account) { return account->running.figures[place]; };
    const auto end = all.begin() + std::min(most, std::ssize(all));
    std::ranges::nth_element(all, end, std::greater(), figure);
    for (Account* const account : std::span(all.begin(), end)) account->is_large |= figure(account) > 0;
  }
}

/// Leaves as many labels as the table holds, with kOverflowName as one of them.
void Accounts::keep_busiest(std::int64_t time_cs) {
  const std::size_t room = most_rows_ - (dimension_ == kByCommand ? 0 : 1);
  if (accounts_.size() - accounts_.count(std::string(kOverflowName)) <= room) return;
  if (dimension_ == kByCommand) mark_large();

  std::vector<std::pair<std::pair<Claim, double>, Map::iterator>> ranked;
  for (auto entry = accounts_.begin(); entry != accounts_.end(); ++entry) {
    const auto& [label, account] = *entry;
    if (label == kOverflowName) continue;
    Claim claim = account.running.count() > 0 ? Claim::running : Claim::ended;
    if (account.busy_at_cs > time_cs - kBusyLatelyCs)
      claim = account.busy_at_cs == time_cs ? Claim::busy_now : Claim::busy_lately;
    // A large process matters also while it sleeps: a GiB weighs as much as 1% of a core.
    double weight =
        account.recent_cores + static_cast<double>(account.running.figures[kMem].value_or(0)) / (100 << 20);
    // A label keeps its row against one that is about as busy, so that rows do not come and go at each scan.
    if (account.number != 0) weight = weight * (claim == Claim::busy_now ? 1.25 : 2) + 1e-12;
    ranked.emplace_back(std::pair(account.is_large ? Claim::large : claim, weight), entry);
  }
  const auto first_left_out = ranked.begin() + static_cast<std::ptrdiff_t>(room);
  std::ranges::nth_element(ranked, first_left_out, std::greater(),
                           [](const auto& each) { return each.first; });
  std::vector<Map::iterator> left_out;
  for (auto each = first_left_out; each != ranked.end(); ++each) left_out.push_back(each->second);
  move_to_overflow(left_out);
}

std::vector<AccountRow> Accounts::end_interval(std::int64_t time_cs, const Running& of_ended) {
  note_activity(time_cs);
  keep_busiest(time_cs);

  constexpr std::int64_t kMarkEveryCs = 3000;
  const bool is_first = !marks_cs_;
  const bool moves_marks = is_first || time_cs - (*marks_cs_)[1] >= kMarkEveryCs;
  if (moves_marks) marks_cs_ = {is_first ? time_cs : (*marks_cs_)[1], time_cs};
  const std::int64_t span_cs = time_cs - (*marks_cs_)[0];
  last_time_cs_ = time_cs;

  std::vector<AccountRow> rows;
  rows.reserve(accounts_.size());
  for (auto& [label, account] : accounts_) {
    const Running running = std::exchange(account.running, {});
    if (account.effort_ns() > 0 || running.count() > 0) account.active_at_cs = time_cs;
    if (account.number == 0) account.number = last_number_ = last_number_ % INT32_MAX + 1;
    AccountRow& row =
        rows.emplace_back(AccountRow{running.count() > 0 ? running : of_ended, label, account.number});
    for (std::size_t i = 0; i < kMostMetrics; ++i) {
      if (kProcessMetrics[i].kind != MetricKind::counter) continue;
      account.counters[i] += std::exchange(account.credited[i], 0);
      if (row.figures[i]) row.figures[i] = account.counters[i] / parts_in_count(i);
    }
    // The process stays until another is offered, as a manager may read this interval's CPU much later.
    row.busiest = account.busiest;
    account.busiest.cpu_ns = account.busiest.rss_kib = 0;
    if (row.busiest.pid != 0) row.figures[kPid] = row.busiest.pid;

    const std::int64_t cpu_ns = account.counters[kCpu];
    auto& at_marks = account.cpu_ns_at_marks;
    if (moves_marks) at_marks = {is_first ? cpu_ns : at_marks[1], cpu_ns};
    if (span_cs > 0) row.cpu_percent_hundredths = (cpu_ns - at_marks[0]) / (kNsPerCs / 10'000) / span_cs;
  }
  std::ranges::sort(rows, {}, [&](const AccountRow& row) {
    return std::pair(dimension_ == kByCommand ? row.number : row.label.size(), std::string_view(row.label));
  });
  return rows;
}

}  // namespace hostwalk::agent

#include "poller/usage/credit.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "model/leaders.hpp"
#include "model/process_name.hpp"
#include "poller/usage/ended_children.hpp"

namespace hostwalk::usage {
namespace {

constexpr std::int64_t kCpusIfUnknown = 1024;
constexpr std::int64_t kCacheAgeCs = 3000;

/// Adds up by name. The names must outlive it.
class Sums {
 public:
  explicit Sums(std::size_t rows) : places_(std::min(rows, kMostNames)) {
    names_.reserve(std::min(rows, kMostNames) + 2);
  }

  void add(std::string_view name, const Figures& figures) {
    if (figures[kCount] == 0 && !has_used_any(figures)) return;
    const auto [place, is_new] = places_.try_emplace(name, names_.size());
    if (is_new) {
      names_.emplace_back(std::string(name)).figures = figures;
      return;
    }
    Figures& sums = names_[place->second].figures;
    if (figures[kPid] && figures[kCpu] > sums[kCpu]) sums[kPid] = figures[kPid];
    for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
      // Our agent leaves out only what it cannot read, and the rest would pass for the whole.
      if (kProcessMetrics[i].needs_our_agent) {
        sums[i] = add_if_known(sums[i], figures[i]);
      } else if (i != kPid) {
        add_known(sums[i], figures[i]);
      }
    }
  }

  /// Call after all add().
  void make_unknown(std::string_view name, bool cpu, bool memory) {
    const auto place = places_.find(name);
    if (place == places_.end()) return;
    if (cpu) names_[place->second].figures[kCpu].reset();
    if (memory) names_[place->second].figures[kMem].reset();
  }

  /// Caps each name, and adds what the host counted as busy beyond them.
  std::vector<Sample> finish(const Interval& interval, OptionalInt host_busy_cs) {
    if (names_.size() > kMostNames) fold_least_busy();
    std::int64_t unexplained = std::min(host_busy_cs.value_or(0), interval.capacity_cs());
    for (Sample& sample : names_) {
      if (sample.cpu_cs() > interval.capacity_cs()) sample.figures[kCpu] = interval.capacity_cs();
      unexplained -= sample.cpu_cs().value_or(0);
    }
    if (unexplained > 0) names_.emplace_back(std::string(kOtherName), unexplained);
    return std::move(names_);
  }

 private:
  void fold_least_busy() {
    // Our agent may have an overflow of its own, which goes last so as to join this one. Among equals the
    // name decides, so that the same names stay from poll to poll.
    const auto merit = [](const Sample& sample) {
      return std::tuple(sample.label != kOverflowName, sample.cpu_cs(), sample.mem_kib(),
                        std::string_view(sample.label));
    };
    const auto kept_end = names_.begin() + kMostNames;
    std::ranges::nth_element(names_, kept_end, std::greater(), merit);
    Sample overflow{std::string(kOverflowName)};
    for (const Sample& sample : std::span(kept_end, names_.end()))
      add_known(overflow.figures, sample.figures);
    names_.resize(kMostNames);
    names_.push_back(std::move(overflow));
  }

  boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>> places_;
  std::vector<Sample> names_;
};

/// Each process's CPU since the last reading, and how believable the counters were.
struct Differences {
  std::vector<OptionalInt> cpu_cs;
  std::int64_t grown_cs = 0;  ///< by the processes that were there before
  std::size_t grown = 0;
  std::size_t too_fast = 0;
  bool idle_is_too_fast = false;  ///< which no reuse of a PID can explain

  /// Counters in another unit, such as microseconds, also make the small differences wrong.
  bool are_not_centiseconds(const Interval& interval) const {
    return too_fast > 0 &&
           (idle_is_too_fast || grown_cs > interval.limit_cs() || (too_fast >= 3 && too_fast > grown));
  }
};

/// How far each row's counter moved, modulo 2^32. Unknown for a new process, and for an unknown counter.
std::vector<OptionalInt> counter_growth(const ProcessTable& table, const LastReading& before) {
  std::vector<OptionalInt> growth(table.rows.size());
  auto earlier = before.counters.begin();  // both are in the order of the index
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Process& process = table.rows[i];
    while (earlier != before.counters.end() && earlier->key < process.index) ++earlier;
    if (earlier == before.counters.end()) break;
    if (process.cpu_cs && earlier->key == process.index && earlier->value != Counter::kUnknown)
      growth[i] = static_cast<std::uint32_t>(*process.cpu_cs - earlier->value);
  }
  return growth;
}

/// For a platform that counts children: takes the time of the processes that ended off their parents' growth.
void leave_out_children(std::vector<OptionalInt>& growth, const ProcessTable& table,
                        const LastReading& before, const Interval& interval) {
  std::vector<std::int64_t> ended_cs;
  std::vector<Growth> grown;
  std::vector<std::size_t> grown_rows;
  for (const Counter& earlier : before.counters) {
    const auto row = std::ranges::lower_bound(table.rows, earlier.key, {}, &Process::index);
    const auto i = static_cast<std::size_t>(row - table.rows.begin());
    // A counter that fell belongs to a new process with the same PID.
    if (row == table.rows.end() || row->index != earlier.key || growth[i] > INT32_MAX) {
      if (earlier.value > 0) ended_cs.push_back(earlier.value);
    } else if (growth[i] > 0 && row->kind != Process::Kind::idle) {
      const Counter* const pace = find_counter(before.paces, earlier.key);
      grown.push_back(
          {*growth[i], pace != nullptr ? pace->value * interval.elapsed_cs / LastReading::kPaceCs : 0});
      grown_rows.push_back(i);
    }
  }
  take_off_ended_children(grown, std::move(ended_cs));
  for (std::size_t i = 0; i < grown.size(); ++i) growth[grown_rows[i]] = grown[i].cpu_cs;
}

std::vector<Counter> paces_of(const ProcessTable& table, const Differences& used, const Interval& interval) {
  std::vector<Counter> paces;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    if (used.cpu_cs[i] > 0)
      paces.push_back({table.rows[i].index, *used.cpu_cs[i] * LastReading::kPaceCs / interval.elapsed_cs});
  }
  return paces;
}

Differences differences(const ProcessTable& table, const LastReading& before, const Interval& interval) {
  const std::int64_t limit = interval.limit_cs();
  Differences result{.cpu_cs = counter_growth(table, before)};
  if (table.platform->counts_children) leave_out_children(result.cpu_cs, table, before, interval);
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Process& process = table.rows[i];
    OptionalInt& credit = result.cpu_cs[i];
    if (credit && *credit <= limit) {
      result.grown_cs += *credit;
      result.grown += credit > 0 ? 1 : 0;
      continue;
    }
    credit.reset();
    const Counter* const earlier = find_counter(before.counters, process.index);
    if (!process.cpu_cs || (earlier != nullptr && earlier->value == Counter::kUnknown)) continue;
    if (earlier != nullptr && std::cmp_greater(*process.cpu_cs, earlier->value)) {
      ++result.too_fast;
      result.idle_is_too_fast |= process.kind == Process::Kind::idle;
    }
    // A new process, or a new one under a reused PID.
    if (before.complete && std::cmp_less_equal(*process.cpu_cs, limit)) credit = *process.cpu_cs;
  }
  return result;
}

/// For a counter of our agent's, which does not wrap.
OptionalInt growth_of_counter(OptionalInt now, std::uint64_t key, const LastReading* before,
                              std::int64_t most_if_restarted) {
  if (before == nullptr || !now) return std::nullopt;
  const Counter* const earlier = find_counter(before->counters, key);
  if (earlier == nullptr) return before->complete ? now : std::nullopt;  // a new name
  if (earlier->value == Counter::kUnknown) return std::nullopt;
  if (earlier->value <= *now) return *now - earlier->value;
  // It fell, so the name expired in the agent and came back; unless it has more than it could have used
  // since.
  return *now <= most_if_restarted ? now : std::nullopt;
}

OptionalInt busy_by_host_ticks(const ProcessTable& table, const LastReading& before,
                               const Interval& interval) {
  if (!table.host_ticks || !before.host_ticks) return std::nullopt;
  const auto busy =
      static_cast<double>(static_cast<std::uint32_t>(table.host_ticks->busy - before.host_ticks->busy));
  const auto total =
      static_cast<double>(static_cast<std::uint32_t>(table.host_ticks->total - before.host_ticks->total));
  if (total == 0 || busy > total || busy > 2 * static_cast<double>(interval.limit_cs())) return std::nullopt;
  // As a share of all ticks, neither their rate nor snmpd's refreshing them only every 5 s matters.
  const auto capacity = static_cast<double>(interval.capacity_cs());
  if (interval.cpus && total >= capacity / 2) return std::llround(busy / total * capacity);
  return std::llround(busy);
}

}  // namespace

const std::string_view kTooFast =
    "CPU counters grew faster than all CPUs could, so their CPU is unknown; the agent may not count in "
    "centiseconds";

std::int64_t Interval::limit_cs() const {
  // Beyond half of the counter's range, a fall could not be told from a wrap.
  return std::min<std::int64_t>(cpus.value_or(kCpusIfUnknown) * (elapsed_cs + kCacheAgeCs) * 11 / 10,
                                INT32_MAX);
}

std::int64_t Interval::capacity_cs() const { return cpus.value_or(kCpusIfUnknown) * elapsed_cs; }

const Counter* find_counter(std::span<const Counter> counters, std::uint64_t key) {
  const auto found = std::ranges::lower_bound(counters, key, {}, &Counter::key);
  return found != counters.end() && found->key == key ? &*found : nullptr;
}

UsageByName credit_processes(const ProcessTable& table, const LastReading* before, const Interval& interval) {
  UsageByName credit{.listed = table.complete ? Listed::all : Listed::some};
  // Some agents fill a column that they do not support with zeros.
  const bool has_cpu = std::ranges::any_of(table.rows, [](const Process& row) { return row.cpu_cs > 0U; });
  const bool has_memory = std::ranges::any_of(table.rows, [](const Process& row) { return row.mem_kib > 0; });
  const Platform& platform = *table.platform;
  if (!has_cpu && table.complete)
    credit.doubt = platform.cpu_is_unusable.empty() ? "the agent reports no CPU time for any process"
                                                    : platform.cpu_is_unusable;
  // Part of a table does not tell which children have ended, so any growth may be theirs.
  if (platform.counts_children && before != nullptr && !(table.complete && before->complete))
    before = nullptr;

  Differences used;
  if (before != nullptr && has_cpu) {
    used = differences(table, *before, interval);
    if (used.too_fast > 0) credit.doubt = kTooFast;
    credit.foreign_unit =
        used.are_not_centiseconds(interval) || (platform.cpu_unit_is_doubtful && used.too_fast > 0);
    if (!credit.foreign_unit) credit.elapsed_cs = interval.elapsed_cs;
    if (platform.counts_children) credit.paces = paces_of(table, used, interval);
  }

  Sums sums(table.rows.size());
  OptionalInt idle_cs = platform.idle_is_complete ? OptionalInt(0) : std::nullopt;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Process& row = table.rows[i];
    const OptionalInt cpu_cs = credit.elapsed_cs ? used.cpu_cs[i] : std::nullopt;
    if (row.kind == Process::Kind::idle) {
      idle_cs = add_if_known(idle_cs, cpu_cs);
    } else {
      sums.add(row.name, Sample({}, cpu_cs, has_memory ? row.mem_kib : std::nullopt,
                                row.kind == Process::Kind::running ? 1 : 0)
                             .figures);
    }
  }
  for (const Process& row : table.rows) {
    if (row.cpu_is_saturated || row.mem_is_saturated)
      sums.make_unknown(row.name, row.cpu_is_saturated, row.mem_is_saturated);
  }
  OptionalInt busy_cs;
  if (credit.elapsed_cs && before != nullptr && table.complete && before->complete) {
    busy_cs = busy_by_host_ticks(table, *before, interval);
    if (!busy_cs && interval.cpus && idle_cs > 0)
      busy_cs = subtract_if_known(interval.capacity_cs(), idle_cs);
  }
  credit.names = sums.finish(interval, busy_cs);
  if (credit.elapsed_cs) credit.cpu_cs_of_rows = std::move(used.cpu_cs);
  return credit;
}

UsageByName credit_names(const NameTable& table, const LastReading* before, const Interval& interval) {
  UsageByName credit{.listed = table.complete ? Listed::all : Listed::some};
  if (before != nullptr) credit.elapsed_cs = interval.elapsed_cs;
  const bool whole = before != nullptr && before->complete && table.complete;
  const OptionalInt busy_cs =
      whole ? subtract_if_known(table.host_busy_cs, before->host_busy_cs) : std::nullopt;
  const LastReading* const with_details =
      whole && before->has_details && table.has_details() ? before : nullptr;
  const auto credit_rows = [&](Dimension dimension, std::span<const NameRow> rows) {
    Sums sums(rows.size());
    for (const NameRow& row : rows) {
      Figures figures = row.sample.figures;
      for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
        if (kProcessMetrics[i].kind != MetricKind::counter) continue;
        figures[i] = growth_of_counter(figures[i], row.key_of(i),
                                       dimension == kByName && i == kCpu ? before : with_details,
                                       i == kCpu ? interval.capacity_cs() : INT64_MAX);
      }
      if (figures[kCpu] > interval.limit_cs()) figures[kCpu].reset();
      sums.add(row.sample.label, figures);
    }
    // Each dimension that covers all processes gets its own row kOtherName, so that their sums agree.
    const bool covers_all = dimension == kByName || (dimension != kByCommand && with_details != nullptr);
    return sums.finish(interval, covers_all ? busy_cs : std::nullopt);
  };
  credit.names = credit_rows(kByName, table.rows);
  if (!table.has_details()) return credit;
  for (const Dimension dimension : {kByUser, kByService})
    credit.details[dimension] = credit_rows(dimension, table.details[dimension]);
  credit.details[kByCommand] =
      keep_leaders(credit_rows(kByCommand, table.details[kByCommand]), credit.elapsed_cs);
  return credit;
}

}  // namespace hostwalk::usage

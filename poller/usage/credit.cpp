#include "poller/usage/credit.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "mibs/process_name.hpp"

namespace hostwalk::usage {
namespace {

using storage::Listed;
using storage::NameSample;

constexpr std::int64_t kCpusIfUnknown = 1024;
constexpr std::int64_t kCacheAgeCs = 3000;

/// Adds up by name. The names must outlive it.
class Sums {
 public:
  explicit Sums(std::size_t rows) : places_(std::min(rows, kMostNames)) {
    names_.reserve(std::min(rows, kMostNames) + 2);
  }

  void add(std::string_view name, Figure cpu_cs, Figure mem_kib, std::int64_t count) {
    if (count == 0 && cpu_cs <= 0) return;
    if (names_.size() >= kMostNames && !places_.contains(name)) name = kOverflowName;
    const auto [place, is_new] = places_.try_emplace(name, names_.size());
    if (is_new) names_.push_back({std::string(name)});
    NameSample& sample = names_[place->second];
    add_known(sample.cpu_cs, cpu_cs);
    add_known(sample.mem_kib, mem_kib);
    sample.count += count;
  }

  /// Caps each name, and adds what the host counted as busy beyond them.
  std::vector<NameSample> finish(const Span& span, Figure host_busy_cs) {
    std::int64_t unexplained = std::min(host_busy_cs.value_or(0), span.capacity_cs());
    for (NameSample& sample : names_) {
      if (sample.cpu_cs > span.capacity_cs()) sample.cpu_cs = span.capacity_cs();
      unexplained -= sample.cpu_cs.value_or(0);
    }
    if (unexplained > 0) names_.push_back({std::string(kOtherName), unexplained});
    return std::move(names_);
  }

 private:
  boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>> places_;
  std::vector<NameSample> names_;
};

/// Each process's CPU since the last reading, and how believable the counters were.
struct Differences {
  std::vector<Figure> cpu_cs;
  std::int64_t grown_cs = 0;  ///< by the processes that were there before
  std::size_t grown = 0;
  std::size_t too_fast = 0;

  /// Counters in another unit, such as microseconds, also make the small differences wrong.
  bool are_not_centiseconds(const Span& span) const {
    return too_fast > 0 && (grown_cs > span.limit_cs() || (too_fast >= 3 && too_fast > grown));
  }
};

Differences differences(const ProcessTable& table, const LastReading& before, const Span& span) {
  const std::int64_t limit = span.limit_cs();
  Differences result;
  result.cpu_cs.reserve(table.rows.size());
  for (const Process& process : table.rows) {
    Figure& credit = result.cpu_cs.emplace_back();
    const Counter* const earlier = find_counter(before, process.index);
    if (!process.cpu_cs || (earlier != nullptr && earlier->cpu_cs == Counter::kUnknown)) continue;
    if (earlier != nullptr) {
      const std::int64_t growth = static_cast<std::uint32_t>(*process.cpu_cs - earlier->cpu_cs);
      if (growth <= limit) {
        credit = growth;
        result.grown_cs += growth;
        result.grown += growth > 0 ? 1 : 0;
        continue;
      }
      result.too_fast += std::cmp_greater(*process.cpu_cs, earlier->cpu_cs) ? 1 : 0;
    }
    // A new process, or a new one under a reused PID.
    if (before.complete && std::cmp_less_equal(*process.cpu_cs, limit)) credit = *process.cpu_cs;
  }
  return result;
}

Figure busy_by_host_ticks(const ProcessTable& table, const LastReading& before, const Span& span) {
  if (!table.host_ticks || !before.host_ticks) return std::nullopt;
  const auto busy =
      static_cast<double>(static_cast<std::uint32_t>(table.host_ticks->busy - before.host_ticks->busy));
  const auto total =
      static_cast<double>(static_cast<std::uint32_t>(table.host_ticks->total - before.host_ticks->total));
  if (total == 0 || busy > total || busy > 2 * static_cast<double>(span.limit_cs())) return std::nullopt;
  // As a share of all ticks, neither their rate nor snmpd's refreshing them only every 5 s matters.
  const auto capacity = static_cast<double>(span.capacity_cs());
  if (span.cpus && total >= capacity / 2) return std::llround(busy / total * capacity);
  return std::llround(busy);
}

}  // namespace

const std::string_view kTooFast =
    "CPU counters grew faster than all CPUs could, so their CPU is unknown; the agent may not count in "
    "centiseconds";

std::int64_t Span::limit_cs() const {
  // Beyond half of the counter's range, a fall could not be told from a wrap.
  return std::min<std::int64_t>(cpus.value_or(kCpusIfUnknown) * (elapsed_cs + kCacheAgeCs) * 11 / 10,
                                INT32_MAX);
}

std::int64_t Span::capacity_cs() const { return cpus.value_or(kCpusIfUnknown) * elapsed_cs; }

const Counter* find_counter(const LastReading& before, std::uint64_t key) {
  const auto found = std::ranges::lower_bound(before.counters, key, {}, &Counter::key);
  return found != before.counters.end() && found->key == key ? &*found : nullptr;
}

Credit credit_processes(const ProcessTable& table, const LastReading* before, const Span& span) {
  Credit credit{.listed = table.complete ? Listed::all : Listed::some};
  // Some agents fill a column that they do not support with zeros.
  const bool has_cpu = std::ranges::any_of(table.rows, [](const Process& row) { return row.cpu_cs > 0U; });
  const bool has_memory = std::ranges::any_of(table.rows, [](const Process& row) { return row.mem_kib > 0; });
  if (!has_cpu && table.complete) credit.doubt = "the agent reports no CPU time for any process";

  Differences used;
  if (before != nullptr && has_cpu) {
    used = differences(table, *before, span);
    if (used.too_fast > 0) credit.doubt = kTooFast;
    credit.foreign_unit = used.are_not_centiseconds(span) || (table.from_aix && used.too_fast > 0);
    if (!credit.foreign_unit) credit.elapsed_cs = span.elapsed_cs;
  }

  Sums sums(table.rows.size());
  Figure idle_cs;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Process& row = table.rows[i];
    const Figure cpu_cs = credit.elapsed_cs ? used.cpu_cs[i] : std::nullopt;
    if (row.kind == Process::Kind::idle) {
      add_known(idle_cs, cpu_cs);
    } else {
      sums.add(row.name, cpu_cs, has_memory ? row.mem_kib : std::nullopt,
               row.kind == Process::Kind::running ? 1 : 0);
    }
  }
  Figure busy_cs;
  if (credit.elapsed_cs && before != nullptr && table.complete && before->complete) {
    busy_cs = busy_by_host_ticks(table, *before, span);
    if (!busy_cs && span.cpus && idle_cs > 0) busy_cs = less(span.capacity_cs(), idle_cs);
  }
  credit.names = sums.finish(span, busy_cs);
  return credit;
}

Credit credit_names(const NameTable& table, const LastReading* before, const Span& span) {
  Credit credit{.listed = table.complete ? Listed::all : Listed::some};
  if (before != nullptr) credit.elapsed_cs = span.elapsed_cs;
  Sums sums(table.rows.size());
  for (const NameRow& row : table.rows) {
    Figure cpu_cs;
    if (before != nullptr && row.cpu_cs) {
      const Counter* const earlier = find_counter(*before, row.key);
      if (earlier == nullptr ? before->complete : earlier->cpu_cs > *row.cpu_cs) {
        cpu_cs = row.cpu_cs;  // a new name, or one that expired and came back
      } else if (earlier != nullptr && earlier->cpu_cs != Counter::kUnknown) {
        cpu_cs = *row.cpu_cs - earlier->cpu_cs;
      }
      if (cpu_cs > span.limit_cs()) cpu_cs.reset();
    }
    sums.add(row.name, cpu_cs, row.mem_kib, row.count);
  }
  const bool whole = before != nullptr && before->complete && table.complete;
  credit.names = sums.finish(span, whole ? less(table.host_busy_cs, before->host_busy_cs) : std::nullopt);
  return credit;
}

}  // namespace hostwalk::usage

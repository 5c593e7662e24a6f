#include "storage/write/name_table.hpp"

#include "common/log.hpp"
#include "model/process_name.hpp"

namespace hostwalk::storage {
namespace {

constexpr std::size_t kMostCached = 100'000;

/// It uses 1% of a core, or has 1% of the host's memory. Only so many names can do that at once. A command's
/// label is long, and its name has its figures too, so a command must have ten times as much.
bool is_busy(const Sample& sample, Dimension dimension, const PollRecord& record) {
  constexpr std::int64_t kLeastBusyCs = 5;  // more than starting a small program takes
  constexpr double kBusyKibPerSecond = 100;
  const double least = dimension == kByCommand ? 10 : 1;
  return (sample.cpu_cs() >= kLeastBusyCs && percent(sample.cpu_cs(), record.elapsed_cs) >= least) ||
         percent(sample.mem_kib(), record.memory.total_kib) >= least ||
         percent(add_if_known(sample.figures[kRead], sample.figures[kWrite]), record.elapsed_cs) >=
             least * kBusyKibPerSecond;
}

/// Adds the refused samples up as kOverflowName. Commands need no such row, as their names have their
/// figures.
void leave_out(std::vector<Sample>& samples, Dimension dimension, const std::vector<bool>& is_refused) {
  if (std::ranges::count(is_refused, true) == 0) return;
  std::vector<Sample> admitted;
  Sample overflow{std::string(kOverflowName)};
  std::vector<std::size_t> unknown{kMemLimit};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (is_refused[i] || samples[i].label == kOverflowName) {
      for (std::size_t metric = 0; metric < kProcessMetrics.size(); ++metric) {
        if (spoils_sum(metric, samples[i].count() > 0, samples[i].figures[metric].has_value()))
          unknown.push_back(metric);
      }
      add_known(overflow.figures, samples[i].figures);
    } else {
      admitted.push_back(std::move(samples[i]));
    }
  }
  for (const std::size_t metric : unknown) overflow.figures[metric].reset();
  if (dimension != kByCommand) admitted.push_back(std::move(overflow));
  samples = std::move(admitted);
}

}  // namespace

NameTable::Entry* NameTable::find(Connection& db, const std::string& label) {
  if (const auto known = known_.find(label); known != known_.end()) return &known->second;
  static const std::string sql = tables().names.select("WHERE name = ?");
  Statement row = db.query(sql, label);
  if (!tables().names.next(row)) return nullptr;
  if (known_.size() >= kMostCached) known_.clear();
  Entry& entry = known_[label] = {row.number()};
  row.text();
  entry.last_day = row.number();
  return &entry;
}

LabelId NameTable::id_of(Connection& db, const std::string& label, UnixTime day) {
  Entry* const entry = find(db, label);
  if (entry != nullptr && entry->last_day >= day) return entry->id;
  const LabelId id =
      entry != nullptr ? entry->id : db.optional_int("SELECT max(id) FROM names").value_or(0) + 1;
  tables().names.put(db, id, label, day);
  if (entry != nullptr) entry->last_day = day;
  return id;
}

std::optional<PollRecord> NameTable::admit(Connection& db, const PollRecord& record, Host& host) {
  struct Fresh {
    const Sample* sample;
    Dimension dimension;
    bool is_busy;
  };
  std::vector<Fresh> fresh;
  for (const Dimension dimension : kProcessDimensions) {
    for (const Sample& sample : record.samples(dimension)) {
      if (find(db, sample.label) == nullptr && sample.label != kOverflowName && sample.label != kOtherName)
        fresh.push_back({&sample, dimension, is_busy(sample, dimension, record)});
    }
  }
  if (fresh.empty()) return std::nullopt;
  std::ranges::stable_sort(fresh, std::greater(), [](const Fresh& each) {
    return std::tuple(each.is_busy, each.sample->cpu_cs(), each.sample->mem_kib());
  });

  // The allowance is kept as a time. Each label moves it forward, and it may be only so far ahead of the
  // clock. Commands and services may use half of it, so that they cannot crowd out new names.
  const UnixTime limit = record.time + kMostNewNames * kSecondsForNewName;
  const UnixTime limit_for_others = record.time + kMostNewNames / 2 * kSecondsForNewName;
  host.new_names_until = std::clamp(host.new_names_until, record.time, limit);
  // Each CPU can keep 100 names at 1%, and so can the memory. An agent that reports more is wrong.
  std::int64_t busy_left = 100 * (record.cpus.value_or(64) + 1);
  ByDimension<std::vector<bool>> is_refused;
  std::optional<Dimension> refused;
  for (const auto& [sample, dimension, busy] : fresh) {
    if (busy && busy_left-- > 0) continue;
    if (host.new_names_until + kSecondsForNewName <= (dimension == kByName ? limit : limit_for_others)) {
      host.new_names_until += kSecondsForNewName;
      continue;
    }
    is_refused[dimension].resize(record.samples(dimension).size());
    is_refused[dimension][sample - record.samples(dimension).data()] = true;
    refused = std::min(refused.value_or(dimension), dimension);
  }
  if (!refused) return std::nullopt;

  log::warn_once(
      "new labels " + record.host.name + std::to_string(*refused),
      refused == kByName
          ? fmt::format("{}: it keeps making new process names, so the idle ones are stored as {}; a "
                        "[[group]] rule can give them one name",
                        record.host.name, kOverflowName)
          : fmt::format("{}: it keeps making new {}s, so only the busy ones are stored on their own",
                        record.host.name, kDimensions[*refused].name));
  PollRecord admitted = record;
  for (const Dimension dimension : kProcessDimensions)
    leave_out(admitted.samples(dimension), dimension, is_refused[dimension]);
  return admitted;
}

}  // namespace hostwalk::storage

#include "storage/write/name_table.hpp"

#include "common/log.hpp"
#include "model/process_name.hpp"

namespace hostwalk::storage {
namespace {

constexpr std::size_t kMostCached = 100'000;

/// It uses 1% of a core, or has 1% of the host's memory. Only so many names can do that at once.
bool is_busy(const Sample& sample, const PollRecord& record) {
  constexpr std::int64_t kLeastBusyCs = 5;  // more than starting a small program takes
  return (sample.cpu_cs() >= kLeastBusyCs && percent(sample.cpu_cs(), record.elapsed_cs) >= 1) ||
         percent(sample.mem_kib(), record.memory.total_kib) >= 1;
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
  std::vector<const Sample*> fresh;
  for (const Sample& sample : record.names) {
    if (find(db, sample.label) == nullptr && sample.label != kOverflowName && sample.label != kOtherName)
      fresh.push_back(&sample);
  }
  if (fresh.empty()) return std::nullopt;
  std::ranges::stable_sort(fresh, std::greater(), [&](const Sample* sample) {
    return std::tuple(is_busy(*sample, record), sample->cpu_cs(), sample->mem_kib());
  });

  // The allowance is kept as a time. Each name moves it forward, and it may be only so far ahead of the
  // clock.
  const UnixTime limit = record.time + kMostNewNames * kSecondsForNewName;
  host.new_names_until = std::clamp(host.new_names_until, record.time, limit);
  // Each CPU can keep 100 names at 1%, and so can the memory. An agent that reports more is wrong.
  std::int64_t busy_left = 100 * (record.cpus.value_or(64) + 1);
  std::vector<bool> is_refused(record.names.size());
  for (const Sample* const sample : fresh) {
    if (is_busy(*sample, record) && busy_left-- > 0) continue;
    if (host.new_names_until + kSecondsForNewName <= limit) {
      host.new_names_until += kSecondsForNewName;
    } else {
      is_refused[sample - record.names.data()] = true;
    }
  }
  if (std::ranges::count(is_refused, true) == 0) return std::nullopt;

  log::warn_once(
      "new names " + record.host.name,
      fmt::format("{}: it keeps making new process names, so the idle ones are stored as {}; a [[group]] "
                  "rule can give them one name",
                  record.host.name, kOverflowName));
  PollRecord admitted = record;
  admitted.names.clear();
  Sample overflow{std::string(kOverflowName)};
  for (std::size_t i = 0; i < record.names.size(); ++i) {
    if (is_refused[i] || record.names[i].label == kOverflowName) {
      add_known(overflow.figures, record.names[i].figures);
    } else {
      admitted.names.push_back(record.names[i]);
    }
  }
  admitted.names.push_back(std::move(overflow));
  return admitted;
}

}  // namespace hostwalk::storage

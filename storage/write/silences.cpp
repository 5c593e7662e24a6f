#include "storage/write/silences.hpp"

#include "common/error.hpp"

namespace hostwalk::storage {

std::int64_t start_silence(Connection& db, Silence silence) {
  silence.id = db.optional_int("SELECT seq FROM sqlite_sequence WHERE name = 'silences'").value_or(0) + 1;
  put_silence(db, silence);
  return silence.id;
}

void end_silence(Connection& db, std::int64_t id, UnixTime now) {
  std::vector<Silence> others = read_silences(db);
  const auto found = std::ranges::find(others, id, &Silence::id);
  if (found == others.end())
    throw UsageError("there is no silence {}; `hostwalk silence --list` has those that last", id);
  const Silence ended = *found;
  others.erase(found);
  db.run("DELETE FROM silences WHERE id = ?", id);
  for (const OpenAlert& open : read_open_alerts(db)) {
    const auto host = find_host_by_id(db, open.host_id);
    if (!host || !ended.covers(host->label, open.name) ||
        find_silence(others, host->label, open.name) != nullptr)
      continue;
    put_event(db, {now, host->id, {"unsilenced", open.text, open.name, open.severity}});
    Alerts alerts = read_alerts(db, host->id);
    alerts[open.name].is_held_back = false;
    put_alerts(db, host->id, alerts);
  }
}

}  // namespace hostwalk::storage

#include "storage/write/silences.hpp"

#include "common/error.hpp"

namespace hostwalk::storage {

std::int64_t start_silence(Connection& db, Silence silence) {
  silence.id = db.optional_int("SELECT seq FROM sqlite_sequence WHERE name = 'silences'").value_or(0) + 1;
  db.run("DELETE FROM silences WHERE until <= ?", silence.since);
  put_silence(db, silence);
  return silence.id;
}

void end_silence(Connection& db, std::int64_t id, UnixTime now) {
  std::vector<Silence> others = read_silences(db);
  const auto found = std::ranges::find(others, id, &Silence::id);
  if (found == others.end())
    throw UsageError("there is no silence {}; `hostwalk silence --list` has those that last", id);
  others.erase(found);
  db.run("DELETE FROM silences WHERE id = ?", id);
  for (const std::int64_t host_id : db.numbers("SELECT DISTINCT host_id FROM alerts WHERE held_back")) {
    const auto host = find_host_by_id(db, host_id);
    Alerts alerts = read_alerts(db, host_id);
    if (host) release_alerts(db, *host, alerts, others, now);
    put_alerts(db, host_id, alerts);
  }
}

void release_alerts(Connection& db, const Host& host, Alerts& alerts, std::span<const Silence> silences,
                    UnixTime now) {
  for (auto& [name, alert] : alerts) {
    if (!alert.is_held_back || find_silence(silences, host.label, name, now) != nullptr) continue;
    alert.is_held_back = false;
    alert.fired_as = host.label.name_and_tags();
    put_event(db, {now,
                   host.id,
                   {"unsilenced", text_of_alert(db, host.id, name, alert), name, alert.severity, false,
                    alert.fired_as}});
  }
}

}  // namespace hostwalk::storage

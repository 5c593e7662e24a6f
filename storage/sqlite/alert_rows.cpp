#include "storage/sqlite/alert_rows.hpp"

namespace hostwalk::storage {
namespace {

Severity read_severity(Statement& row) {
  return static_cast<Severity>(std::clamp<std::int64_t>(row.number(), 0, std::ssize(kSeverityNames) - 1));
}

/// From the columns after its name.
Alert read_alert_state(Statement& row) {
  return {row.number(), row.number() != 0, read_severity(row), row.number() != 0};
}

}  // namespace

StoredEvent read_event(Statement& row) {
  const std::int64_t host_id = row.number();
  return {row.number(), host_id, {row.text(), row.text(), row.text(), read_severity(row), row.number() != 0}};
}

void put_event(Connection& db, const StoredEvent& stored) {
  const Event& event = stored.event;
  tables().events.put(db, stored.host_id, stored.time, event.kind, event.text, TextOrNull{event.alert},
                      static_cast<int>(event.severity), event.is_silenced, OptionalInt());
}

Alerts read_alerts(Connection& db, std::int64_t host_id) {
  static const std::string sql = tables().alerts.select("WHERE host_id = ?");
  Alerts alerts;
  for (Statement row = db.query(sql, host_id); tables().alerts.next(row);) {
    row.skip(1);
    alerts.insert({row.text(), read_alert_state(row)});
  }
  return alerts;
}

void put_alerts(Connection& db, std::int64_t host_id, const Alerts& alerts) {
  db.run("DELETE FROM alerts WHERE host_id = ?", host_id);
  for (const auto& [name, alert] : alerts)
    tables().alerts.put(db, host_id, name, alert.since, alert.firing, static_cast<int>(alert.severity),
                        alert.is_held_back);
}

std::vector<OpenAlert> read_open_alerts(Connection& db) {
  static const std::string alerts_sql = tables().alerts.select("");
  static const std::string event_sql = tables().events.select(
      "WHERE time >= ? AND host_id = ? AND kind = 'alert' AND alert = ? ORDER BY time LIMIT 1");
  std::vector<OpenAlert> found;
  for (Statement row = db.query(alerts_sql); tables().alerts.next(row);) {
    const std::int64_t host_id = row.number();
    std::string name = row.text();
    OpenAlert alert{read_alert_state(row), host_id, std::move(name)};
    if (!alert.firing) continue;
    if (Statement event = db.query(event_sql, alert.since, host_id, alert.name); tables().events.next(event))
      alert.text = read_event(event).event.text;
    found.push_back(std::move(alert));
  }
  return found;
}

std::vector<Silence> read_silences(Connection& db) {
  static const std::string sql = tables().silences.select("ORDER BY id");
  std::vector<Silence> silences;
  for (Statement row = db.query(sql); tables().silences.next(row);) {
    silences.push_back({row.number(), parse_json_texts(row.text()), parse_json_texts(row.text()),
                        parse_json_texts(row.text()), row.number(), row.number(), row.text()});
  }
  return silences;
}

void put_silence(Connection& db, const Silence& silence) {
  tables().silences.put(db, silence.id, json_texts(silence.hosts), json_texts(silence.tags),
                        json_texts(silence.alerts), silence.since, silence.until, silence.reason);
}

}  // namespace hostwalk::storage

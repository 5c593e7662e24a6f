#include "storage/sqlite/alert_rows.hpp"

namespace hostwalk::storage {
namespace {

Severity read_severity(Statement& row) {
  return static_cast<Severity>(std::clamp<std::int64_t>(row.number(), 0, std::ssize(kSeverityNames) - 1));
}

std::vector<std::string> read_texts(Statement& row) {
  const std::string json = row.text();
  return json.empty() ? std::vector<std::string>() : parse_json_texts(json);
}

std::string json_or_empty(const std::vector<std::string>& texts) {
  return texts.empty() ? "" : json_texts(texts);
}

/// From the columns after its name.
Alert read_alert_state(Statement& row) {
  return {row.number(), row.number() != 0, read_severity(row), row.number() != 0, read_texts(row)};
}

}  // namespace

StoredEvent read_event(Statement& row) {
  const std::int64_t host_id = row.number();
  return {row.number(),
          host_id,
          {row.text(), row.text(), row.text(), read_severity(row), row.number() != 0, read_texts(row)}};
}

void put_event(Connection& db, const StoredEvent& stored) {
  const Event& event = stored.event;
  tables().events.put(db, stored.host_id, stored.time, event.kind, event.text, TextOrNull{event.alert},
                      static_cast<int>(event.severity), event.is_silenced,
                      TextOrNull{json_or_empty(event.fired_as)}, OptionalInt());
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
                        alert.is_held_back, TextOrNull{json_or_empty(alert.fired_as)});
}

std::string text_of_alert(Connection& db, std::int64_t host_id, const std::string& name, const Alert& alert) {
  static const std::string sql = tables().events.select(
      "WHERE time >= ? AND host_id = ? AND kind = 'alert' AND alert = ? ORDER BY time LIMIT 1");
  Statement row = db.query(sql, alert.since, host_id, name);
  return tables().events.next(row) ? read_event(row).event.text : "";
}

std::vector<OpenAlert> read_open_alerts(Connection& db) {
  static const std::string alerts_sql = tables().alerts.select("");
  std::vector<OpenAlert> found;
  for (Statement row = db.query(alerts_sql); tables().alerts.next(row);) {
    const std::int64_t host_id = row.number();
    std::string name = row.text();
    OpenAlert alert{read_alert_state(row), host_id, std::move(name)};
    if (!alert.firing) continue;
    alert.text = text_of_alert(db, host_id, alert.name, alert);
    found.push_back(std::move(alert));
  }
  return found;
}

std::vector<Silence> read_silences(Connection& db) {
  static const std::string sql = tables().silences.select("ORDER BY id");
  std::vector<Silence> silences;
  for (Statement row = db.query(sql); tables().silences.next(row);) {
    silences.push_back({row.number(), read_texts(row), read_texts(row), read_texts(row), row.number(),
                        row.number(), row.text()});
  }
  return silences;
}

void put_silence(Connection& db, const Silence& silence) {
  tables().silences.put(db, silence.id, json_texts(silence.hosts), json_texts(silence.tags),
                        json_texts(silence.alerts), silence.since, silence.until, silence.reason);
}

}  // namespace hostwalk::storage

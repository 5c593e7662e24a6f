#pragma once

#include "model/silence.hpp"
#include "storage/sqlite/rows.hpp"

/// The rows of the tables events, alerts and silences.
namespace hostwalk::storage {

struct StoredEvent {
  UnixTime time = 0;
  std::int64_t host_id = 0;
  Event event;
};

/// From a row of tables().events.select().
StoredEvent read_event(Statement& row);
void put_event(Connection& db, const StoredEvent& stored);

Alerts read_alerts(Connection& db, std::int64_t host_id);
void put_alerts(Connection& db, std::int64_t host_id, const Alerts& alerts);

/// An alert that fires.
struct OpenAlert : Alert {
  std::int64_t host_id = 0;
  std::string name;
  std::string text;  ///< of the event with which it fired, while that is kept
};
std::string text_of_alert(Connection& db, std::int64_t host_id, const std::string& name, const Alert& alert);
std::vector<OpenAlert> read_open_alerts(Connection& db);

/// By id; also some whose time is over.
std::vector<Silence> read_silences(Connection& db);
void put_silence(Connection& db, const Silence& silence);

}  // namespace hostwalk::storage

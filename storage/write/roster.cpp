#include "storage/write/roster.hpp"

#include "common/error.hpp"
#include "common/log.hpp"

namespace hostwalk::storage {

std::vector<Host> Roster::hosts() {
  std::vector<Host> all;
  for (Statement row = db_.query(tables().hosts.select("")); tables().hosts.next(row);)
    all.push_back(read_host(row));
  return all;
}

bool Roster::rename(const std::string& old_name, const std::string& name, bool old_name_is_listed) {
  auto old = find_host_by_name(db_, old_name);
  auto existing = find_host_by_name(db_, name);
  if (!old && !existing)
    log::warning("{} has was={}, and no host of that name is in the history", name, old_name);
  if (!old || old->merged_into) return false;
  const Event event{"renamed", "it was " + old_name};
  // The key may stay in the list, and the old name may go to another machine later.
  const bool is_done =
      existing && db_.optional_int("SELECT 1 FROM events WHERE host_id = ? AND kind = ? AND text = ?",
                                   existing->id, event.kind, event.text);
  const bool is_way_back = existing && existing->merged_into == old->id;
  if (existing && !is_way_back && (is_done || old_name_is_listed || existing->merged_into)) return false;
  if (is_way_back) {
    existing->merged_into.reset();
    put_host(db_, *existing);
  }
  put_event(db_, {now_, existing ? existing->id : old->id, event});
  if (!existing) {
    old->label.name = name;
    db_.run("DELETE FROM hosts WHERE id = ?", old->id);
    put_host(db_, *old);
    return true;
  }
  for (const std::int64_t id :
       db_.numbers("SELECT id FROM hosts WHERE id = ?1 OR merged_into = ?1", old->id)) {
    Host part = *find_host_by_id(db_, id);
    part.merged_into = existing->id;
    put_host(db_, part);
    if (!part.retired_at) retire(part, "it goes on as " + name);
  }
  return true;
}

void Roster::retire(Host host, std::string_view reason) {
  // Its events must follow its last poll, also if the clock was set back.
  const UnixTime time = std::max(now_, host.last_poll);
  put_event(db_, {time, host.id, {"retired", std::string(reason)}});
  for (const auto& [name, alert] : read_alerts(db_, host.id)) {
    if (alert.firing)
      put_event(db_,
                {time,
                 host.id,
                 {"clear", "the host is retired", name, alert.severity, alert.is_held_back, alert.fired_as}});
  }
  put_alerts(db_, host.id, {});
  host.retired_at = time;
  host.down_since.reset();
  put_host(db_, host);
}

std::vector<std::string> Roster::retire_all_but(const std::unordered_set<std::string>& listed) {
  std::vector<std::string> retired;
  for (Host& host : hosts()) {
    if (host.retired_at || listed.contains(host.label.name)) continue;
    retired.push_back(host.label.name);
    retire(std::move(host), "it is no longer in the host list");
  }
  return retired;
}

void Roster::forget(const std::string& name) {
  const auto host = find_host_by_name(db_, name);
  if (!host) throw UsageError("there is no host '{}'; give its whole name, as `hostwalk hosts` has it", name);
  for (const std::int64_t id :
       db_.numbers("SELECT id FROM hosts WHERE id = ?1 OR merged_into = ?1", host->id)) {
    db_.run("DELETE FROM poll_times WHERE first_id IN (SELECT first_id FROM blocks WHERE host_id = ?)", id);
    for (const std::string_view table : {"blocks", "days", "events", "alerts", "baselines"})
      db_.run(fmt::format("DELETE FROM {} WHERE host_id = ?", table), id);
    db_.run("DELETE FROM hosts WHERE id = ?", id);
  }
}

}  // namespace hostwalk::storage

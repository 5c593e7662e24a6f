#pragma once

#include <functional>
#include <unordered_map>

#include "model/slice.hpp"
#include "storage/sqlite/sqlite.hpp"

/// The polls and samples tables.
namespace hostwalk::storage {

/// Returns the poll's id.
std::int64_t insert_poll(Connection& db, const Poll& poll, const Listing& changes);

/// "SELECT <a poll's columns> FROM <rest>", where `rest` calls the polls table `p`.
std::string select_polls(std::string_view rest);
Poll read_poll(Statement& row);

/// From the listing of the hour's poll before, or from none, to this poll's.
void advance_listing(Connection& db, const Poll& poll, Listing& listing);

const std::string& look_up_name(Connection& db, NameId id, std::unordered_map<NameId, std::string>& known);

/// Return false to stop.
using PollVisitor = std::function<bool(const Poll&, const Listing&)>;

/// Visits an hour's polls in order, each with all of its names, or with none unless `with_names`.
void replay_hour(Connection& db, std::int64_t hour_id, bool with_names, const PollVisitor& visit);

}  // namespace hostwalk::storage

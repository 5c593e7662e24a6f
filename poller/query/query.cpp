#include "poller/query/query.hpp"

#include "common/duration.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::query {
namespace {

constexpr std::string_view kByGrowth = "growth";

/// "cpu|mem|...|growth"
const std::string kOrders = [] {
  std::string names;
  for (const Measure& measure : measures()) names += fmt::format("{}|", measure.name);
  return names.append(kByGrowth);
}();

const auto kOptions = std::to_array<Option>({
    {"host", "HOST", "Only this host: a name or a glob, or !GLOB to leave out; may repeat", true},
    {"tag", "TAG", "Only hosts with this tag; may repeat", true},
    {"name", "NAME",
     "Only this process name, or with --per this user or service, or for df this mount point: exact or a "
     "glob; may repeat",
     true},
    {"per", "name|user|service",
     "What to add processes up by; the last two need hostwalk-agent (default: name)"},
    {"at", "TIME",
     "The poll whose interval contains this time: 03:00, 'yesterday 3pm', 2h, ISO 8601 or @EPOCH"},
    {"since", "TIME", "From this time on: 2h, 03:00, 'yesterday 03:00', ISO 8601 or @EPOCH"},
    {"until", "TIME", "Up to this time"},
    {"step", "DURATION", "One row for each step of this length, in place of each poll"},
    {"by", kOrders, "What to rank by; growth finds memory that keeps rising (default: cpu)"},
    {"limit", "N", "At most this many rows; 0 for all (default: 20 for top and ps, else all)"},
    {"compare", "DURATION", "Add the change from the window that lies this much earlier, such as 7d"},
    {"sort", "FIELD", "Sort by this field, or by cpu, memory or disk: numbers from the highest, text from A"},
    {"open", "", "Add the outages and alerts from before the window that were still open at its start"},
    {"reverse", "", "Sort the other way round"},
    {"status", "STATUS",
     "Only hosts that are ok, partial, down, denied, no-processes, lost, stale or retired; !ok for all but; "
     "may "
     "repeat",
     true},
    {"fleet", "", "Add each name up across the hosts"},
    {"busy", "", "Only names that used CPU"},
    {"spans", "", "Add the fields since and until: the time that each row stands for, to draw it"},
    {"buffers-used", "", "Count buffers and cache as used in the classic figures"},
    {"pools", "", "Where all of the memory is (needs hostwalk-agent)"},
    {"numa", "", "Memory by NUMA node (needs hostwalk-agent)"},
});

bool parse_flag(const std::string& key, const std::string& value) {
  if (value.empty() || value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  throw UsageError("--{}: '{}' is not true or false", key, value);
}

const Measure& parse_measure(const std::string& value) {
  const auto found = std::ranges::find(measures(), value, &Measure::name);
  if (found == measures().end()) throw UsageError("--by: '{}' is not one of {}", value, kOrders);
  return *found;
}

std::string parse_status(const std::string& value) {
  std::vector<std::string_view> known{"stale", "retired"};
  for (const Status status :
       {Status::ok, Status::partial, Status::down, Status::denied, Status::no_processes, Status::lost})
    known.push_back(to_text(status));
  const std::string word = value.substr(value.starts_with('!') ? 1 : 0);
  if (std::ranges::count(known, word) == 0)
    throw UsageError("--status: '{}' is no status; {}", word, suggest(word, known));
  return value;
}

}  // namespace

const Option& option(std::string_view name) {
  return kOptions.at(std::ranges::find(kOptions, name, &Option::name) - kOptions.begin());
}

Query::Query(const Parameters& parameters, UnixTime current_time) : now(current_time) {
  for (const auto& [key, value] : parameters) {
    if (key == "host") hosts.push_back(to_utf8(value));
    if (key == "tag") tags.push_back(to_utf8(value));
    if (key == "name") names.push_back(to_utf8(value));
    if (key == "at") at = parse_time(value, now, "--at");
    if (key == "since") since = parse_time(value, now, "--since");
    if (key == "step") step_seconds = parse_duration(value, "--step", std::chrono::seconds(1)).count() / 1000;
    if (key == "by") by_growth = value == kByGrowth;
    if (key == "by" && !by_growth) by = parse_measure(value);
    if (key == "per") per = parse_dimension(value, "--per");
    if (key == "compare")
      compare_seconds = parse_duration(value, "--compare", std::chrono::seconds(1)).count() / 1000;
    if (key == "sort") sort = value;
    if (key == "open") open = parse_flag(key, value);
    if (key == "reverse") reverse = parse_flag(key, value);
    if (key == "status") statuses.push_back(parse_status(value));
    if (key == "fleet") fleet = parse_flag(key, value);
    if (key == "busy") busy = parse_flag(key, value);
    if (key == "spans") spans = parse_flag(key, value);
    if (key == "buffers-used") buffers_used = parse_flag(key, value);
    if (key == "pools") pools = parse_flag(key, value);
    if (key == "numa") numa = parse_flag(key, value);
    if (key == "limit") {
      const auto number = parse_number<std::size_t>(value);
      if (!number) throw UsageError("--limit: '{}' is not a whole number; 0 shows all rows", value);
      limit = *number;
      has_limit = true;
    }
  }
  if (const auto end = parameters.find("until"); end != parameters.end())
    until = parse_time(end->second, now, "--until", since);
  if (!by.metric().applies_to(per))
    throw UsageError("--by {} is a figure of services: use `top --per service`", by.name);
  if (at && has_window()) throw UsageError("--at cannot go with --since or --until");
  if (at && by_growth) throw UsageError("--by growth needs a window: give --since in place of --at");
  if (since && until && since > until)
    throw UsageError("--since ({}) is after --until ({})", format_local(*since), format_local(*until));
  if (compare_seconds && !has_window())
    throw UsageError("--compare needs a window: give --since, as in --since 7d --compare 7d");
  if (compare_seconds && by_growth) throw UsageError("--compare cannot go with --by growth; use --by mem");
  if (spans && (pools || numa)) throw UsageError("--spans cannot go with --pools or --numa");
  if (pools && numa) throw UsageError("--pools cannot go with --numa");
}

storage::Window Query::window(std::int64_t default_length) const {
  storage::Window window{since.value_or(until.value_or(now) - default_length)};
  // Polls from a clock that was a little ahead are still news; those from one that was years off are not.
  window.until = until.value_or(now + kDay);
  return window;
}

storage::Window Query::earlier_window(std::int64_t default_length) const {
  const storage::Window later = window(default_length);
  const UnixTime end = std::min(later.until, now) - *compare_seconds;
  // Where the two windows meet, a poll belongs to the later one.
  return {later.since - *compare_seconds, end == later.since ? end - 1 : end};
}

bool Query::wants_name(const std::string& name) const {
  // A process may have any name, so here a leading '!' is only a character.
  return names.empty() ||
         std::ranges::any_of(names, [&](const std::string& pattern) { return matches(pattern, name); });
}

}  // namespace hostwalk::query

#include "poller/web/api.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/query/commands.hpp"

namespace hostwalk::web {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostPoints = 200'000;
constexpr auto kLongestQuery = 30s;
/// Some clients close their sending side and still wait for the answer.
constexpr auto kLongestAbandonedQuery = 500ms;
/// Proxies refuse long headers.
constexpr std::size_t kMostNoteBytes = 1000;

std::string decoded(std::string_view written) {
  std::string text(written);
  std::ranges::replace(text, '+', ' ');
  // People type a bare '%', as in name=100%. Such text was not encoded, and stands for itself.
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : text;
}

/// Boost.URL's parser of whole queries is not used, as it refuses characters that browsers and curl send as
/// they are, such as the brackets of a glob.
query::Parameters parameters_of(std::string_view query) {
  query::Parameters parameters;
  for (const std::string_view pair : split(query, "&")) {
    const std::string_view key = pair.substr(0, pair.find('='));
    parameters.emplace(decoded(key), decoded(pair.substr(std::min(key.size() + 1, pair.size()))));
  }
  return parameters;
}

/// What the command says on stderr: lines, percent-encoded.
std::string notes_header(const Report& report) {
  std::string lines;
  for (const std::string& note : report.notes) {
    if (const std::string line = printable(note) + "\n"; lines.size() + line.size() <= kMostNoteBytes)
      lines += line;
  }
  return boost::urls::encode(lines, boost::urls::unreserved_chars);
}

/// The page chooses its window by this, and not by the browser's clock. It tells the age of what it shows by
/// the last poll of the chosen hosts, and has the times that people type read as the commands read them.
Report clock_report(query::Fleet& fleet, const query::Query& query) {
  Report selection;
  const storage::Host* latest = nullptr;
  for (const query::FleetHost* host : fleet.select(query, selection)) {
    if (host->state().is_dated_in_future(query.now)) continue;
    if (latest == nullptr || host->state().last_poll > latest->last_poll) latest = &host->state();
  }
  Report report{{{"now", Unit::time},
                 {"first_poll", Unit::time},
                 {"last_poll", Unit::time},
                 {"interval_seconds", Unit::seconds},
                 {"at", Unit::time},
                 {"utc_offset", Unit::seconds}},
                {{query.now, fleet.first_poll(), latest != nullptr ? Cell(latest->last_poll) : Cell(),
                  latest != nullptr ? query::interval_of(*latest) : Cell(), query.at,
                  utc_offset(query.at.value_or(query.now))}}};
  report.notes = std::move(selection.notes);
  return report;
}

Response failure(unsigned status, std::string_view cause) {
  return {
      status, fmt::format("{{\"error\":{}}}\n", json_text(cause)), {{"Content-Type", "application/json"}}};
}

Response run(const query::Command& command, std::span<const std::string> databases, const Request& request) {
  query::Parameters parameters = parameters_of(request.query);
  const auto named = parameters.extract("format");
  if (parameters.contains("format")) throw UsageError("--format is given twice");
  const Format format = named ? parse_format(named.mapped()) : Format::json;
  const query::Query question = command.parse(parameters, unix_now());

  Response response;
  Renderer renderer(format, false);
  query::Allowance allowance =
      allowance_for(request, "ask for fewer hosts or a shorter window, or run the command");
  allowance.take_part = [&](const Report& part) { response.body.append(renderer.more(part)); };
  const Report report = [&] {
    query::Fleet fleet(databases, std::move(allowance));
    return command.run(fleet, question);
  }();
  response.body.append(renderer.last(report));
  if (format == Format::json) response.headers = {{"Content-Type", "application/json"}};
  if (format == Format::csv) {
    response.headers = {
        {"Content-Type", "text/csv; charset=utf-8"},
        {"Content-Disposition", fmt::format("attachment; filename=hostwalk-{}.csv", command.name)}};
  }
  if (!report.notes.empty()) response.headers.emplace_back("Hostwalk-Notes", notes_header(report));
  return response;
}

}  // namespace

query::Allowance allowance_for(const Request& request, std::string_view mend) {
  return {.points = kMostPoints, .checkpoint = [&request, mend] {
            const auto taken = std::chrono::steady_clock::now() - request.received;
            if (taken > kLongestQuery || (taken > kLongestAbandonedQuery && request.is_abandoned()))
              throw Error("the query took too long; {}", mend);
          }};
}

Response answer_query(std::span<const std::string> databases, const Request& request) {
  std::vector<query::Command> commands{
      {.name = "clock", .options = {"host", "tag", "at"}, .run = clock_report}};
  std::ranges::copy(query::commands(), std::back_inserter(commands));
  std::vector<std::string> paths;
  for (const query::Command& command : commands) {
    if (paths.emplace_back(fmt::format("/api/v1/{}", command.name)) != request.path) continue;
    try {
      return run(command, databases, request);
    } catch (const UsageError& error) {
      return failure(400, error.what());
    } catch (const std::exception& error) {
      return failure(503, error.what());
    }
  }
  return failure(404, "the API has " + join(paths, ", "));
}

}  // namespace hostwalk::web

#include "tests/support/store.hpp"

#include "poller/query/commands.hpp"

namespace hostwalk::test {

PollRecord poll_of(const std::string& host, UnixTime time, OptionalInt elapsed_cs,
                   std::vector<Sample> names) {
  return {.host = {host, host},
          .time = time,
          .system = "Linux",
          .source = "host-resources",
          .mem_measure = "rss",
          .uptime_seconds = 1000,
          .cpus = 4,
          .listed = Listed::all,
          .elapsed_cs = elapsed_cs,
          .names = std::move(names),
          .memory = settle({.total_kib = 16'000'000, .free_kib = 300'000, .available_kib = 13'500'000}, {})};
}

PollRecord failed_poll(const std::string& host, UnixTime time) {
  return {.host = {host, host}, .time = time, .status = Status::down, .error = "no answer"};
}

Report run_query(const Words& paths, std::string_view command, const query::Parameters& parameters,
                 UnixTime now) {
  const query::Command& found = *std::ranges::find(query::commands(), command, &query::Command::name);
  query::Fleet fleet(paths);
  return found.run(fleet, found.parse(parameters, now));
}

storage::Writer& Store::writer() { return writer_ ? *writer_ : writer_.emplace(db()); }

void Store::write(const std::vector<PollRecord>& records) {
  constexpr std::size_t kBatch = 12;
  for (std::size_t first = 0; first < records.size(); first += kBatch) {
    writer().write(std::span(records).subspan(first, std::min(kBatch, records.size() - first)));
    while (writer().pack_some()) {
    }
  }
}

Rows Store::ask(std::string_view command, const query::Parameters& parameters) const {
  return parse_rows(render(report(command, parameters), Format::json));
}

std::string at(UnixTime time) { return "@" + std::to_string(time); }

}  // namespace hostwalk::test

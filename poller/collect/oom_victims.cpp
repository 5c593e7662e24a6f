#include "poller/collect/oom_victims.hpp"

#include <boost/asio/use_awaitable.hpp>

#include "common/error.hpp"
#include "common/report.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "model/attribution.hpp"
#include "model/process_name.hpp"

namespace hostwalk::collect {
namespace {

constexpr std::array kVictimColumns{mib::hwVictimCommand, mib::hwVictimPid, mib::hwVictimUser,
                                    mib::hwVictimService, mib::hwVictimRss};

std::string describe_victim(std::span<const snmp::Value> cells) {
  const auto text = [&](std::size_t column) { return limited_utf8(cells[column].text.value_or(""), 200); };
  std::vector<std::string> facts;
  if (cells[1].number) facts.push_back(fmt::format("PID {}", *cells[1].number));
  if (!text(2).empty()) facts.push_back("user " + text(2));
  if (!text(3).empty() && text(3) != kNoService) facts.push_back("in " + text(3));
  if (cells[4].number > 0) facts.push_back(format_kib(*cells[4].number));
  return fmt::format("{} ({})", text(0), join(facts, ", "));
}

}  // namespace

snmp::Task<std::string> read_oom_victims(snmp::Client& client, std::int64_t kills,
                                         std::int64_t kills_since_boot) {
  constexpr std::int64_t kMostNamed = 5;
  std::vector<Oid> names;
  // The agent numbers the victims of one interval from the largest on.
  for (std::int64_t i = 0; i < std::min(kills, kMostNamed); ++i) {
    for (const SubId column : kVictimColumns)
      names.push_back(
          child(mib::hwVictimEntry, {column, static_cast<SubId>(kills_since_boot - kills + 1 + i)}));
  }
  const std::vector<snmp::Value> values = co_await client.get(names);
  // The event matters more than its victims, and the poll is whole without them.
  client.take_failure();
  std::vector<std::string> victims;
  for (std::size_t first = 0; first < values.size(); first += kVictimColumns.size()) {
    if (values[first].text)
      victims.push_back(describe_victim(std::span(values).subspan(first, kVictimColumns.size())));
  }
  if (victims.empty()) co_return "";
  co_return fmt::format("{}probably {}", std::ssize(victims) < kills ? "among them " : "",
                        join(victims, " and "));
}

}  // namespace hostwalk::collect

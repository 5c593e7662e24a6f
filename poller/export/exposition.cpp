#include "poller/export/exposition.hpp"

namespace hostwalk::exports {
namespace {

std::string heading(const Family& family) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help, family.type);
}

std::string label(std::string_view key, std::string_view value) {
  std::string text = std::string(key) + "=\"";
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

}  // namespace

std::string expose(const Family& family, double value) {
  return fmt::format("{}{} {}\n", heading(family), family.name, value);
}

void expose_hosts(query::Fleet& fleet, const config::MetricsSettings& settings, UnixTime now, Spool& out) {
  constexpr Family kLastPoll{"hostwalk_host_last_poll_timestamp_seconds", "gauge",
                             "When the host was last polled."};
  // A family's lines must stand together, so each has a section after the first.
  out.append(heading(kLastPoll));
  for (std::size_t family = 0; family < families().size(); ++family)
    out.append(heading(families()[family]), 1 + family);
  std::string line;
  const LabelText name_of = fleet.labels();
  for (const query::FleetHost& host : fleet.hosts()) {
    const storage::Host& state = host.state();
    if (state.retired_at) continue;
    const std::string host_label = label("host", host.name());
    out.append(fmt::format("{}{{{}}} {}\n", kLastPoll.name, host_label, state.last_poll));
    if (now - state.last_poll > state.longest_usual_gap()) continue;
    const auto latest = [&](query::Subject subject) {
      return fleet.moment(host, {}, subject).value_or(Slice());
    };
    for (const Point& point : points_of(state.status, latest(query::Subject::all_processes),
                                        latest(query::Subject::file_systems), name_of, settings)) {
      line = families()[point.family].name;
      char separator = '{';
      for (const auto& [key, value] : labels_of(host.name(), point))
        line.append(1, std::exchange(separator, ',')).append(label(key, value));
      fmt::format_to(std::back_inserter(line), "}} {}\n", point.value);
      out.append(line, 1 + point.family);
    }
  }
}

}  // namespace hostwalk::exports

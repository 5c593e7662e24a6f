#include "poller/alerts/watches.hpp"

#include <set>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::alerts {
namespace {

Watch read_watch(const ConfigTable& table) {
  table.allow_only(
      {"name", "hosts", "tags", "process", "mount", "per", "metric", "range", "for", "severity"});
  Watch watch{.where = table.where(),
              .hosts = table.texts("hosts"),
              .tags = table.texts("tags"),
              .for_seconds = table.duration("for", {}).value_or(std::chrono::milliseconds(0)).count() / 1000};
  if (const auto severity = table.text("severity"))
    watch.severity = parse_severity(*severity, table.where("severity"));
  const std::string process = table.text("process").value_or("");
  const std::string metric = table.text("metric").value_or(process.empty() ? "" : "count");
  if (metric.empty()) throw UsageError("{}: a watch needs a process or a metric", table.where());
  const Quantity* const quantity =
      metric == kReachable ? nullptr : &find_quantity(metric, table.where("metric"));
  if (!process.empty() && (quantity == nullptr || quantity->of_processes == nullptr))
    throw UsageError("{}: {} is about {}, not a process", table.where("process"), metric,
                     quantity != nullptr && quantity->of_disk != nullptr
                         ? "a file system (the key is `mount`)"
                         : "a host");
  const std::string mount = table.text("mount").value_or("");
  if (!mount.empty() && (quantity == nullptr || quantity->of_disk == nullptr))
    throw UsageError("{}: {} is not about file systems", table.where("mount"), metric);

  const auto range = table.text("range");
  if (quantity == nullptr && range) throw UsageError("{}: reachable takes no range", table.where("range"));
  if (quantity != nullptr) {
    if (!range && quantity->usual_range.empty())
      throw UsageError("{}: a watch on {} needs a range, such as \"{}\"", table.where(), metric,
                       quantity->is_worse_when_low() ? "24:" : "80");
    watch.condition = {
        quantity,
        process + mount,
        {range_for(*quantity, range.value_or(std::string(quantity->usual_range)), table.where("range"))},
        quantity->dimension_for(table.text("per"), table.where("per"))};
  }
  watch.name = table.text("name").value_or(std::string(trim(process + mount + " " + metric)));
  if (watch.name.empty() || watch.name == kPartial || watch.name.starts_with(kFromSnmpd))
    throw UsageError("{}: a watch's name cannot be empty or 'partial', or start with 'proc '",
                     table.where("name"));
  if (watch.condition && watch.name == kReachable) {
    throw UsageError(
        "{}: 'reachable' is the name of the alert for a host that is down; give this watch another",
        table.where("name"));
  }
  return watch;
}

}  // namespace

bool applies_to(const Watch& watch, const HostLabel& host) {
  return any_matches(watch.hosts, {&host.name, 1}) && any_matches(watch.tags, host.tags);
}

Severity parse_severity(std::string_view text, std::string_view what) {
  const auto* const found = std::ranges::find(kSeverityNames, lower(text));
  if (found == kSeverityNames.end())
    throw UsageError("{}: '{}' is not info, warning or critical", what, text);
  return static_cast<Severity>(found - kSeverityNames.begin());
}

std::vector<Watch> read_watches(const ConfigTable& config) {
  std::vector<Watch> watches;
  std::set<std::string> names;
  for (const ConfigTable& table : config.tables("watch")) {
    Watch watch = read_watch(table);
    if (!names.insert(watch.name).second) {
      throw UsageError("{}: there is another watch '{}'; give this one a name of its own", table.where(),
                       watch.name);
    }
    watches.push_back(std::move(watch));
  }
  return watches;
}

std::vector<std::string> selection_warnings(const Watch& watch, std::span<const HostLabel> hosts) {
  if (std::ranges::none_of(hosts, [&](const auto& host) { return applies_to(watch, host); }))
    return {
        fmt::format("{}: the watch '{}' matches no host; check its hosts and tags", watch.where, watch.name)};

  // The watch has hosts, but a slip in one of its patterns may still leave others unwatched.
  std::vector<std::string> warnings;
  const auto check = [&](const char* key, const std::string& pattern, const Watch& only_this) {
    if (std::ranges::any_of(hosts, [&](const auto& host) { return applies_to(only_this, host); })) return;
    warnings.push_back(fmt::format("{}: '{}' in the {} of the watch '{}' matches no host", watch.where,
                                   pattern, key, watch.name));
  };
  const auto glob_of = [](const std::string& pattern) {
    return pattern.substr(pattern.starts_with('!') ? 1 : 0);
  };
  for (const std::string& pattern : watch.hosts) check("hosts", pattern, {.hosts = {glob_of(pattern)}});
  for (const std::string& pattern : watch.tags) check("tags", pattern, {.tags = {glob_of(pattern)}});
  return warnings;
}

}  // namespace hostwalk::alerts

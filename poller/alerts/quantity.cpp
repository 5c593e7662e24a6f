#include "poller/alerts/quantity.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::alerts {
namespace {

using Figure = std::optional<double>;

template <std::size_t kMetric>
Figure average(const Slice& slice) {
  return slice.host_average(kMetric);
}

template <std::size_t kMetric>
Figure peak(const Slice& slice) {
  return slice.host_peak(kMetric);
}

constexpr auto kCpuPressure = peak<host_metric_index("pressure_cpu_percent")>;
constexpr auto kMemoryPressure = peak<host_metric_index("pressure_some")>;
constexpr auto kIoPressure = peak<host_metric_index("pressure_io_percent")>;

Figure highest_pressure(const Slice& slice) {
  return std::max({kCpuPressure(slice), kMemoryPressure(slice), kIoPressure(slice)});
}

Figure oom_kills(const Slice& slice) {
  constexpr std::size_t kKills = host_metric_index("new_oom_kills");
  return slice.host_peak(kKills) ? Figure(slice.host[kKills].total) : std::nullopt;
}

Figure hours_until_full(const FileSystemUse& use) {
  if (use.full_in_seconds) return divide_if_known(use.full_in_seconds, kHour);
  return use.trend_polls >= kPollsForTrend ? Figure(HUGE_VAL) : std::nullopt;
}

std::vector<Quantity> make_quantities() {
  std::vector<Quantity> list;
  for (const Measure& measure : measures()) {
    const bool is_count = measure.first == kCount;
    list.push_back({.name = measure.name,
                    .unit = measure.metric().unit,
                    .of_processes = &measure,
                    .top_names_by = is_count ? "" : measure.name,
                    .covers_time = measure.metric().kind == MetricKind::counter,
                    .usual_range = is_count ? "1:" : ""});
  }
  const auto level = [&](std::string_view name, Figure (*of_host)(const Slice&), std::string_view sentence,
                         std::string_view top_names_by) -> Quantity& {
    return list.emplace_back(
        Quantity{.name = name, .of_host = of_host, .sentence = sentence, .top_names_by = top_names_by});
  };
  const auto over_time = [&](auto... arguments) -> Quantity& {
    level(arguments...).covers_time = true;
    return list.back();
  };
  level(
      "memory-used", [](const Slice& slice) { return used_percent(memory_of(slice.fullest)); },
      "{0} of the memory is in use", "mem");
  level(
      "swap-used", [](const Slice& slice) { return swap_used_percent(memory_of(slice.fullest)); },
      "{0} of the swap is in use", "mem");
  over_time(
      "host-cpu", [](const Slice& slice) { return slice.host_cpu_percent(); }, "{0} of all CPUs is in use",
      "cpu");
  over_time("cpu-user", average<host_metric_index("user_percent")>, "programs use {0} of all CPUs", "cpu");
  over_time("cpu-system", average<host_metric_index("system_percent")>, "the kernel uses {0} of all CPUs",
            "cpu");
  over_time("iowait", average<host_metric_index("iowait_percent")>,
            "the CPUs wait for the disks {0} of the time", "io");
  over_time("steal", average<host_metric_index("steal_percent")>,
            "the hypervisor takes {0} of the CPUs' time", "");
  level("load", peak<host_metric_index("load1")>, "the load average is {0}", "cpu").unit = Unit::number;
  level("pressure", highest_pressure, "tasks wait for a CPU, memory or I/O {0} of the time", "");
  level("pressure-cpu", kCpuPressure, "tasks wait for a CPU {0} of the time", "cpu");
  level("pressure-memory", kMemoryPressure, "tasks wait for memory {0} of the time", "mem");
  level("pressure-io", kIoPressure, "tasks wait for I/O {0} of the time", "io");
  Quantity& oom = over_time("oom", oom_kills, "kills for lack of memory: {0}", "mem");
  oom.unit = Unit::number;
  oom.usual_range = "0";
  list.push_back({.name = "disk-used",
                  .of_disk = [](const FileSystemUse& use) { return divide_if_known(use.used_percent, 100); },
                  .sentence = "{1} is {0} full",
                  .top_names_by = "write"});
  list.push_back(
      {.name = "disk-inodes",
       .of_disk = [](const FileSystemUse& use) { return divide_if_known(use.inodes_used_percent, 100); },
       .sentence = "{1} has {0} of its inodes in use"});
  list.push_back({.name = "disk-full-in",
                  .unit = Unit::hours,
                  .of_disk = hours_until_full,
                  .sentence = "{1} will be full in {0}",
                  .top_names_by = "write"});
  return list;
}

const std::vector<Quantity>& quantities() {
  static const std::vector<Quantity> all = make_quantities();
  return all;
}

}  // namespace

std::string_view Quantity::topic() const {
  if (of_disk != nullptr) return "disk";
  if (name == "steal" || name == "throttled" || name == "oom") return name;
  if (top_names_by == "mem" || top_names_by == "swap") return "memory";
  if (top_names_by == "read" || top_names_by == "write") return "io";
  return top_names_by == "cpu" || top_names_by == "io" ? top_names_by : "";
}

Dimension Quantity::dimension_for(const std::optional<std::string>& per, std::string_view what) const {
  const std::optional<Dimension> only_for =
      of_processes != nullptr ? of_processes->metric().only_for : std::nullopt;
  if (!per) return only_for.value_or(kByName);
  const Dimension dimension = parse_dimension(*per, what);
  if (of_processes == nullptr) throw UsageError("{}: {} is about a host, not its processes", what, name);
  if (only_for && only_for != dimension)
    throw UsageError("{}: only a {} has {}", what, kDimensions[*only_for].name, name);
  return dimension;
}

const Quantity& find_quantity(std::string_view name, std::string_view what) {
  std::vector<std::string_view> names;
  for (const Quantity& quantity : quantities()) {
    if (quantity.name == name) return quantity;
    names.push_back(quantity.name);
  }
  throw UsageError("{}: unknown metric '{}'; {}", what, name, suggest(name, names));
}

std::string list_quantities() {
  std::vector<std::string> names;
  for (const Quantity& quantity : quantities())
    names.push_back(fmt::format("{}{}", quantity.name,
                                quantity.unit == Unit::kib              ? " (KiB)"
                                : quantity.unit == Unit::kib_per_second ? " (KiB/s)"
                                : quantity.unit == Unit::hours          ? " (hours)"
                                                                        : ""));
  return join(names, ", ");
}

}  // namespace hostwalk::alerts

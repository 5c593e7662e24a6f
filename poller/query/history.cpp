#include "common/text.hpp"
#include "model/process_name.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/usage_rows.hpp"

namespace hostwalk::query {
namespace {

constexpr std::size_t kSparklineWidth = 60;
constexpr std::size_t kMostSparklines = 10;

/// The values for a sparkline, in bounded memory: once there are many, neighbours are merged into their
/// highest.
class SparklineValues {
 public:
  void add(std::optional<double> value) {
    constexpr std::size_t kMostValues = 4096;
    if (rows_ % rows_per_value_ == 0 && values_.size() == kMostValues) {
      for (std::size_t i = 0; i < kMostValues / 2; ++i)
        values_[i] = std::max(values_[2 * i], values_[2 * i + 1]);
      values_.resize(kMostValues / 2);
      rows_per_value_ *= 2;
    }
    if (rows_++ % rows_per_value_ == 0) values_.emplace_back();
    keep_highest(values_.back(), value);
  }

  std::string draw() const { return sparkline(values_, kSparklineWidth); }

 private:
  std::vector<std::optional<double>> values_;
  std::size_t rows_ = 0;
  std::size_t rows_per_value_ = 1;
};

struct Sparklines {
  SparklineValues cpu, memory;
};

void add_to_footer(Report& report, const std::string& title, const Sparklines& lines, const UsageRow& whole) {
  const Shown& cpu = whole.metrics[kCpu];
  const std::optional<double>& memory = whole.metrics[kMem].value;
  report.footer.push_back(title);
  report.footer.push_back(fmt::format(
      "  CPU     {}  {}", lines.cpu.draw(),
      cpu.value ? fmt::format("average {:.1f}%, peak {:.1f}%", *cpu.value, *cpu.peak) : "not known"));
  report.footer.push_back(fmt::format("  memory  {}  {}", lines.memory.draw(),
                                      memory ? "peak " + format_kib(std::llround(*memory)) : "not known"));
}

class HistoryCommand {
 public:
  HistoryCommand(Fleet& fleet, const Query& query)
      : fleet_(fleet),
        query_(query),
        is_total_(query.names.empty()),
        fields_(leading_fields(query), query.per) {}

  Report run() {
    report_.columns = fields_.columns();
    report_.set_title("time", "TIME");
    if (is_total_) report_.hide_in_table("name");
    if (query_.step_seconds) report_.set_title("cpu_peak_percent", "PEAK%");
    const auto chosen = fleet_.select(query_, report_);
    report_.set_title("mem_kib", memory_title(chosen));
    // A table that is written in parts cannot wait to see which columns stay empty.
    if (std::ranges::none_of(chosen,
                             [](const FleetHost* host) { return host->state().source == "hostwalk"; })) {
      for (const Metric& metric : kProcessMetrics) {
        if (metric.needs_our_agent) report_.hide_in_table(metric.field);
      }
    }
    if (is_total_ && query_.per != kByName)
      report_.notes.push_back(
          fmt::format("This is the total of all processes; add --name '*' to see each {}.",
                      kDimensions[query_.per].name));
    for (const FleetHost* host : chosen) add_host(*host);
    note_widening(report_, widened_);
    if (widened_ != Resolution::poll && report_.rows.size() == rows_)
      report_.set_title("cpu_peak_percent", "PEAK%");
    if (rows_ == 0 && !chosen.empty()) report_.notes.push_back(why_empty(chosen));
    return std::move(report_);
  }

 private:
  static std::vector<std::string_view> leading_fields(const Query& query) {
    std::vector<std::string_view> fields{
        "time", "host", "name", "cpu_percent", "mem_kib", "count", "cpu_peak_percent"};
    if (query.spans) fields.insert(fields.end(), {"since", "until"});
    return fields;
  }

  std::string why_empty(std::span<const FleetHost* const> chosen) const {
    if (!was_polled_) return nothing_found(query_, chosen);
    const std::string_view per = kDimensions[query_.per].name;
    if (query_.per == kByName)
      return fmt::format(
          "No process that matches --name {} ran in that window; `hostwalk top --since ...` lists the names.",
          join(query_.names, ", "));
    if (!has_details_) return needs_our_agent(fmt::format("{}s", per));
    return fmt::format(
        "No {0} that matches --name {1} had a process in that window; `hostwalk top --per {0} --since ...` "
        "lists them.",
        per, join(query_.names, ", "));
  }

  /// The total and the overflow are read too, as they tell whether a missing name is zero or unknown.
  bool needs_label(LabelId id) {
    if (id == kHostTotal || is_total_) return id == kHostTotal;
    const auto [verdict, is_new] = is_label_needed_.try_emplace(id);
    if (is_new) verdict->second = query_.wants_name(fleet_.label(id)) || fleet_.label(id) == kOverflowName;
    return verdict->second;
  }

  /// The wanted names that ran at some time in the window, in the order of the alphabet.
  std::vector<LabelId> names_in(const Slice& whole) {
    if (is_total_) return {kHostTotal};
    std::vector<LabelId> names;
    for (const Usage& usage : whole.series[query_.per]) {
      if (usage.label != kHostTotal && usage.ran() && query_.wants_name(fleet_.label(usage.label)))
        names.push_back(usage.label);
    }
    std::ranges::sort(names, {}, [&](LabelId id) -> const std::string& { return fleet_.label(id); });
    return names;
  }

  void add_host(const FleetHost& host) {
    const Subject subject = storage::subject_of(query_.per);
    const Timeline timeline{timeline_window(fleet_, host, query_, subject), query_.step_seconds, subject,
                            [this](LabelId id) { return needs_label(id); }};
    const Slice whole = fleet_.sum(host, timeline.window, subject, timeline.wants_label);
    if (whole.empty()) return;
    was_polled_ = true;
    has_details_ |= whole.detailed_cs.has_value();
    const std::vector<LabelId> names = names_in(whole);
    std::vector<Sparklines> sparklines(std::min(names.size(), kMostSparklines - report_.footer.size() / 3));
    SpanMaker spans(host.state());
    const Resolution widened = read_timeline(fleet_, host, timeline, [&](Slice& slice) {
      const bool has_overflow = find_overflow(slice, fleet_.labels(), query_.per) != nullptr;
      UsageRow row{.host = &host, .time = slice.time, .span = spans.next(slice)};
      for (std::size_t i = 0; i < names.size(); ++i) {
        row.name = is_total_ ? nullptr : &fleet_.label(names[i]);
        const bool may_be_in_overflow = has_overflow && slice.find(names[i], query_.per) == nullptr;
        row.show(slice, may_be_in_overflow ? slice.unknown_usage(names[i], query_.per)
                                           : slice.usage_of(names[i], query_.per));
        fleet_.add_row(report_, fields_.cells(row));
        ++rows_;
        if (i >= sparklines.size()) continue;
        sparklines[i].cpu.add(row.metrics[kCpu].value);
        sparklines[i].memory.add(row.metrics[kMem].value);
      }
    });
    widened_ = std::max(widened_, widened);
    for (std::size_t i = 0; i < sparklines.size(); ++i) {
      UsageRow sum;
      sum.show(whole, whole.usage_of(names[i], query_.per));
      add_to_footer(report_,
                    fmt::format("{}: {}", host.name(), is_total_ ? "all processes" : fleet_.label(names[i])),
                    sparklines[i], sum);
    }
  }

  Fleet& fleet_;
  const Query& query_;
  bool is_total_;
  UsageFields fields_;
  Report report_;
  std::unordered_map<LabelId, bool> is_label_needed_;
  Resolution widened_ = Resolution::poll;
  bool was_polled_ = false;
  bool has_details_ = false;
  std::size_t rows_ = 0;  ///< also those that have been written already
};

}  // namespace

Report history(Fleet& fleet, const Query& query) { return HistoryCommand(fleet, query).run(); }

}  // namespace hostwalk::query

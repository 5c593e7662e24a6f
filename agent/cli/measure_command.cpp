#include "agent/cli/measure_command.hpp"

#include <cerrno>
#include <cstdio>

#include "agent/linux/meminfo.hpp"
#include "agent/measure/supervisor.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

using Cells = std::vector<std::pair<Column, Cell>>;

Cells sample_cells(const Sample& sample) {
  const Footprint& memory = sample.footprint;
  const auto part = [&](std::int64_t Pages::* member) {
    return memory.pages ? Cell((*memory.pages).*member) : Cell();
  };
  return {
      {{"kind", Unit::text, "KIND"}, sample.kind},
      {{"seconds", Unit::number, "SECONDS"}, sample.seconds},
      {{"pid", Unit::number, "PID"}, std::int64_t{sample.pid}},
      {{"name", Unit::text, "NAME"}, memory.name},
      {{"rss_kib", Unit::kib, "RSS"}, memory.rss_kib},
      {{"pss_kib", Unit::kib, "PSS"}, memory.pss_kib},
      {{"peak_rss_kib", Unit::kib, "PEAK"}, memory.peak_rss_kib},
      {{"virtual_kib", Unit::kib, "VIRTUAL"}, memory.virtual_kib},
      {{"peak_virtual_kib", Unit::kib}, memory.peak_virtual_kib},
      {{"swap_kib", Unit::kib}, memory.swap_kib},
      {{"code_kib", Unit::kib, "CODE"}, part(&Pages::code)},
      {{"libraries_kib", Unit::kib, "LIBRARIES"}, part(&Pages::libraries)},
      {{"data_kib", Unit::kib, "DATA"}, part(&Pages::data)},
      {{"heap_kib", Unit::kib, "HEAP"}, part(&Pages::heap)},
      {{"stack_kib", Unit::kib, "STACK"}, part(&Pages::stack)},
      {{"other_kib", Unit::kib, "OTHER"}, part(&Pages::other)},
  };
}

Cells node_cells(const NumaNode& node) {
  return {
      {{"node", Unit::number, "NODE"}, node.node},
      {{"total_kib", Unit::kib, "TOTAL"}, node.total_kib},
      {{"free_kib", Unit::kib, "FREE"}, node.free_kib},
      {{"used_kib", Unit::kib, "USED"}, subtract_if_known(node.total_kib, node.free_kib)},
  };
}

/// People get two tables. Programs get one, in which a row leaves the fields of the other kind unknown.
std::string render_both(const Report& nodes, const Report& samples, Format format) {
  if (format == Format::table) {
    return render(nodes, format) + "\n" +
           (samples.rows.empty() ? "No sample fell due while the command ran.\n" : render(samples, format));
  }
  Report both{samples.columns};
  both.columns.insert(both.columns.end(), nodes.columns.begin(), nodes.columns.end());
  for (const auto& node : nodes.rows) {
    auto& row = both.rows.emplace_back(samples.columns.size());
    row.front() = "node";
    row.insert(row.end(), node.begin(), node.end());
  }
  for (const auto& sample : samples.rows) both.rows.emplace_back(sample).resize(both.columns.size());
  return render(both, format);
}

void warn(const std::string& text) { std::fprintf(stderr, "hostwalk-agent: %s\n", printable(text).c_str()); }

void warn_of_tracing(const Ending& ending, const Spec& spec, const Recorder& recorder) {
  if (ending.tracing_error != 0) {
    warn(fmt::format(
        "tracing is forbidden here (ptrace: {}), so there are no end samples, and a begin sample only of "
        "the command itself, taken a moment late; see kernel.yama.ptrace_scope, or allow ptrace in the "
        "container",
        errno_text(ending.tracing_error)));
  } else if ((spec.begin || spec.end) && geteuid() != 0) {
    for (const std::string& program : recorder.privileged_programs())
      warn(fmt::format("{} ran without its privileges, as it was traced; --memory-usage=timed does not trace",
                       program));
  }
}

}  // namespace

int run_measure(const MeasureOptions& options, Format format) {
  const Spec spec = parse_spec(options.spec.value_or("all"));
  if (options.command.empty())
    throw UsageError("measure needs a command: hostwalk-agent measure -- COMMAND [ARG...]");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      options.output ? std::fopen(options.output->c_str(), "we") : nullptr, std::fclose);
  if (options.output && !file)
    throw UsageError("--output: cannot write {}: {}", *options.output, errno_text(errno));

  const auto guard = std::make_shared<ReadGuard>();
  const HostMemory host = read_host_memory(Root("/proc", guard), Root("/sys", guard));
  Recorder recorder(spec);
  const Ending ending = supervise(options.command, spec, recorder);
  if (ending.start_error != 0) {
    warn(fmt::format("cannot run {}: {}", options.command.front(), errno_text(ending.start_error)));
    return end_likewise(ending.wait_status);
  }

  warn_of_tracing(ending, spec, recorder);
  Report samples = report_of(recorder.samples(), sample_cells);
  if (const std::size_t left = recorder.processes().size(); left > 0 && spec.end && ending.tracing_error == 0)
    samples.footer.push_back(
        fmt::format("No end sample for {} that outlived the command.", counted(left, "PID")));
  const std::string text = render_both(report_of(host.detail.nodes, node_cells), samples, format);
  std::FILE* const out = file ? file.get() : stderr;
  if (std::fwrite(text.data(), 1, text.size(), out) != text.size() || std::fflush(out) != 0) {
    warn(fmt::format("cannot write the report: {}", errno_text(errno)));
    if (file && ending.wait_status == 0) return 1;
  }
  return end_likewise(ending.wait_status);
}

}  // namespace hostwalk::agent

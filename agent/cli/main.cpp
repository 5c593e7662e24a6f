#include <sys/stat.h>

#include "agent/cli/measure_command.hpp"
#include "agent/cli/memory_command.hpp"
#include "agent/snmp/server.hpp"
#include "common/command_line.hpp"

namespace hostwalk::agent {
namespace {

using Text = std::optional<std::string>;

/// Every option, as it was written.
struct Arguments {
  Text agentx, proc_root, sys_root, var_root, config, listen, snmp_config, exit_accounting, format;
  bool hide_arguments = false, pss = false;
  MemoryOptions memory;
  MeasureOptions measure;

  Format output_format() const { return parse_format(format.value_or("table")); }
};

void add_roots(CLI::App& app, Arguments& arguments) {
  add_text(app, "--proc-root", arguments.proc_root, "DIR", "Read this folder in place of /proc");
  add_text(app, "--sys-root", arguments.sys_root, "DIR", "Read this folder in place of /sys");
}

void take_roots(const Arguments& arguments, Settings& settings) {
  for (const auto& [option, given, root] :
       {std::tuple("--proc-root", &arguments.proc_root, &settings.proc_root),
        {"--sys-root", &arguments.sys_root, &settings.sys_root},
        {"--var-root", &arguments.var_root, &settings.var_root}}) {
    if (!*given) continue;
    struct stat status{};
    if (stat((*given)->c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
      throw UsageError("{}: {} is not a folder", option, **given);
    *root = **given;
  }
}

void serve(const Arguments& arguments) {
  if (arguments.listen && arguments.agentx) throw UsageError("--listen cannot go with --agentx");
  if (arguments.listen.has_value() != arguments.snmp_config.has_value()) {
    throw UsageError(
        "--listen and --snmp-config go together: the file says who may ask, as in `rocommunity COMMUNITY "
        "192.0.2.0/24`");
  }
  if (arguments.listen == "" || arguments.agentx == "") throw UsageError("the address is empty");
  Settings settings = read_settings(arguments.config);
  take_roots(arguments, settings);
  settings.agentx_socket = arguments.agentx.value_or(settings.agentx_socket);
  settings.hide_arguments |= arguments.hide_arguments;
  settings.pss |= arguments.pss;
  if (arguments.exit_accounting)
    settings.exit_source = parse_exit_source(*arguments.exit_accounting, "--exit-accounting");
  if (arguments.listen) {
    run_standalone(settings, *arguments.listen, *arguments.snmp_config);
  } else {
    run_subagent(settings);
  }
}

void show_memory(const Arguments& arguments) {
  const Format format = arguments.output_format();
  Settings settings;
  take_roots(arguments, settings);
  print(local_memory_report(settings, arguments.memory, format), format);
}

std::function<int()> define(CLI::App& app, Arguments& arguments) {
  app.description(
      "Serves this host's processes and memory over SNMP: fresh and exact, through snmpd or on its own.");
  app.set_version_flag("--version", fmt::format("hostwalk-agent {}", HOSTWALK_VERSION));
  app.require_subcommand(0, 1);
  add_text(app, "--agentx", arguments.agentx, "SOCKET",
           "snmpd's AgentX socket (default: /var/agentx/master)");
  add_text(app, "--listen", arguments.listen, "udp:ADDR:PORT", "Answer here, without snmpd");
  add_text(app, "--snmp-config", arguments.snmp_config, "FILE",
           "With --listen: access lines as in snmpd.conf");
  add_text(app, "--config", arguments.config, "FILE",
           "The configuration (default: /etc/hostwalk/agent.toml)");
  app.add_flag("--hide-arguments", arguments.hide_arguments,
               "Serve no process arguments, which can hold secrets");
  app.add_flag("--pss", arguments.pss,
               "Also serve PSS, which counts shared pages once but is costly to read");
  add_text(app, "--exit-accounting", arguments.exit_accounting, "auto|taskstats|parents",
           "Where the CPU of exited processes comes from (default: auto)");
  add_roots(app, arguments);
  add_text(app, "--var-root", arguments.var_root, "DIR",
           "Look for the names of containers and pods here, in place of /var");
  add_log_flags(app);

  CLI::App& memory = *app.add_subcommand("memory", "Show this host's memory, without SNMP");
  add_format_option(memory, arguments.format);
  memory.add_flag("--buffers-used", arguments.memory.buffers_used,
                  "Count buffers and cache as used in the classic figures");
  memory.add_flag("--pools", arguments.memory.pools, "Where all of the memory is");
  memory.add_flag("--numa", arguments.memory.numa, "Memory by NUMA node");
  memory.add_flag("--slabs", arguments.memory.slabs, "The kernel's allocator (needs root)");
  add_roots(memory, arguments);

  CLI::App& measure = *app.add_subcommand("measure", "Run a command, given after --, and report its memory");
  add_text(
      measure, "--memory-usage", arguments.measure.spec, "SPEC",
      "When to sample: begin, timed, end or all, and a period, as in begin:end or timed:15 (default: all)");
  add_format_option(measure, arguments.format);
  add_text(measure, "--output", arguments.measure.output, "FILE", "Write the report there (default: stderr)");
  measure
      .add_option_function<std::vector<std::string>>(
          "COMMAND",
          [](const auto& words) {
            throw UsageError("put -- before the command, as in: hostwalk-agent measure -- {}", words.front());
          },
          "After --: the command and its arguments")
      ->type_name("");
  measure.footer("Example: hostwalk-agent measure --memory-usage=all:5 -- make -j4");

  return [&] {
    if (measure.parsed()) return run_measure(arguments.measure, arguments.output_format());
    (memory.parsed() ? show_memory : serve)(arguments);
    return 0;
  };
}

}  // namespace
}  // namespace hostwalk::agent

int main(int argc, char** argv) {
  hostwalk::agent::Arguments arguments;
  // The measured command's words are its own: CLI11 would read lists and options into them.
  if (char** const end = argv + argc;
      std::find(argv, end, std::string_view("measure")) < std::find(argv, end, std::string_view("--"))) {
    argc = static_cast<int>(std::find(argv, end, std::string_view("--")) - argv);
    arguments.measure.command.assign(std::min(argv + argc + 1, end), end);
  }
  return hostwalk::run_program("hostwalk-agent", argc, argv,
                               [&](CLI::App& app) { return hostwalk::agent::define(app, arguments); });
}

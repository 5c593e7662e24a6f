#include "tests/support/snmpd.hpp"

#include "common/error.hpp"
#include "common/text.hpp"
#include "mibs/oid.hpp"

namespace hostwalk::test {
namespace {

const Words kToolOptions{"-v2c", "-c", "public", "-Onet", "-t", "3", "-r", "1"};

Walked parse_printed(const Outcome& outcome) {
  if (outcome.status != 0) throw Error("the SNMP tool failed: {}", outcome.err);
  Walked values;
  Printed* last = nullptr;
  for (const std::string_view line : split(outcome.out, "\n")) {
    const std::size_t equals = line.find(" = ");
    if (!line.starts_with(".1.") || equals == std::string_view::npos) {
      if (last != nullptr) last->text += "\n" + std::string(line);
      continue;
    }
    const std::string_view rest = line.substr(equals + 3);
    if (rest.starts_with("No ")) continue;
    const std::size_t colon = rest.find(": ");
    last = &values[std::string(line.substr(1, equals - 1))];
    *last = colon != std::string_view::npos
                ? Printed{std::string(rest.substr(0, colon)), std::string(rest.substr(colon + 2))}
                : Printed{rest == "\"\"" ? "STRING" : "Timeticks", std::string(rest)};
  }
  for (auto& [name, value] : values) {
    if (value.type == "STRING") value.text = value.text.substr(1, value.text.size() - 2);
  }
  return values;
}

}  // namespace

Walked LoopbackAgent::walk(const std::string& root, const Words& options) const {
  return parse_printed(run(Words{"snmpbulkwalk"} + kToolOptions + options + Words{address(), root}));
}

Printed LoopbackAgent::get(const std::string& name) const {
  return parse_printed(run(Words{"snmpget"} + kToolOptions + Words{address(), name}))[name];
}

Walked LoopbackAgent::get_next(const Words& names) const {
  return parse_printed(run(Words{"snmpgetnext"} + kToolOptions + Words{address()} + names));
}

Snmpd::Snmpd(const std::string& config, bool start_now) {
  dir.write("snmpd.conf",
            fmt::format(
                "{}\nmaster agentx\nagentXSocket {}\nagentXPerms 0666 0755\ndontLogTCPWrappersConnects yes\n",
                config, socket()));
  if (start_now) start();
}

void Snmpd::start() {
  // With -C it reads no state of its own accord.
  const std::string state = dir / "state/snmpd.conf";
  process_.emplace(Words{"snmpd", "-f", "-r", "-C", "-c", dir / "snmpd.conf," + state, "-I", "-smux", "-Le",
                         "udp:" + address()},
                   Words{"SNMP_PERSISTENT_DIR=" + dir / "state"});
  process_->await_log("NET-SNMP version");
}

void Snmpd::stop() { process_->stop(); }

Words agent_command(const Words& options) {
  const bool has_config = std::ranges::find(options, "--config") != options.end();
  return Words{agent_program()} + options + (has_config ? Words{} : Words{"--config", "/dev/null"});
}

Subagent::Subagent(const Snmpd& master, const Words& options)
    : Child(agent_command(Words{"--agentx", master.socket()} + options)) {
  await_log("serving through");
}

Standalone::Standalone(const Words& options, const std::string& access)
    : process(agent_command(
          Words{"--listen", "udp:" + address(), "--snmp-config", dir.write("access.conf", access)} +
          options)) {
  process.await_log("serving on");
}

std::string name_cell(int column, const std::string& name) {
  return fmt::format("{}.3.1.{}.{}", kHw, column, dotted(string_index(name)));
}

}  // namespace hostwalk::test

#include "poller/cli/probe_command.hpp"

#include <boost/asio/co_spawn.hpp>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "poller/cli/plan.hpp"
#include "poller/collect/host_poller.hpp"
#include "poller/snmp/session.hpp"

namespace hostwalk::cli {
namespace {

using storage::PollRecord;

std::string view_line(std::string_view subtree) {
  return fmt::format("in snmpd.conf: view systemonly included .{}", subtree);
}

/// The rows of one host.
class Findings {
 public:
  Findings(Report& report, const std::string& host) : report_(report), host_(host) {}

  void has(std::string_view item, const std::string& detail, const std::string& mend = {}) {
    add(item, "ok", detail, mend);
  }
  void add(std::string_view item, std::string_view status, const std::string& detail,
           const std::string& mend) {
    report_.rows.push_back({host_, item, status, text_or_unknown(detail), text_or_unknown(mend)});
    if (!mend.empty()) report_.footer.push_back(fmt::format("{}: {}", item, mend));
  }
  void lacks(std::string_view item, const std::string& detail, const std::string& mend) {
    add(item, "missing", detail, mend);
  }

 private:
  Report& report_;
  const std::string& host_;
};

void describe_processes(Findings& found, const PollRecord& poll) {
  if (poll.status == storage::Status::no_processes) {
    found.lacks("processes", "no hrSWRunTable", view_line("1.3.6.1.2.1.25"));
    return;
  }
  std::size_t processes = 0;
  for (const storage::NameSample& sample : poll.names) processes += sample.count;
  found.add("processes", poll.error.empty() ? "ok" : "partial",
            fmt::format("{} under {}, from {}", processes, counted(poll.names.size(), "name"),
                        poll.source == "hostwalk" ? "HOSTWALK-MIB" : "HOST-RESOURCES"),
            poll.error);
}

void describe_memory(Findings& found, const Memory& memory, bool may_be_snmpd) {
  if (!memory.rule) {
    found.lacks("memory", "no usable figures", view_line("1.3.6.1.4.1.2021"));
    return;
  }
  const bool could_be_better = may_be_snmpd && memory.rule == MemoryRule::ram_row && !memory.cached_kib;
  found.has("memory",
            fmt::format("{:.1f}% of {} used, by the rule '{}'", *used_percent(memory),
                        format_kib(*memory.total_kib), to_text(*memory.rule)),
            could_be_better ? "cache counts as used; " + view_line("1.3.6.1.4.1.2021") : "");
}

void describe(Findings& found, const PollRecord& poll, const collect::HostPoller& poller) {
  if (!answered(poll.status)) {
    found.add("snmp", to_text(poll.status), "", poll.error);
    return;
  }
  const collect::System system = poller.facts()->system;
  const bool may_be_snmpd = system != collect::System::windows && system != collect::System::aix;
  found.has("snmp", poll.system);
  if (poll.uptime_seconds) {
    found.has("uptime", format_duration(std::chrono::seconds(*poll.uptime_seconds)));
  } else {
    found.lacks("uptime", "reboots go unnoticed", view_line("1.3.6.1.2.1.25"));
  }
  if (poll.cpus) {
    found.has("cpus", std::to_string(*poll.cpus));
  } else {
    found.lacks("cpus", "no hrProcessorTable, so no HOST%", view_line("1.3.6.1.2.1.25"));
  }
  describe_processes(found, poll);
  describe_memory(found, poll.memory, may_be_snmpd);

  if (const auto& version = poller.agent_version()) {
    found.has(
        "hostwalk-agent", *version,
        poll.source == "hostwalk" ? "" : "SNMPv1 cannot carry its 64-bit counters; poll with -v 2c or 3");
  } else if (system == collect::System::gnu_linux) {
    found.lacks("hostwalk-agent", "optional: fresh readings, and short-lived processes",
                fmt::format("install it; in snmpd.conf: master agentx, and view systemonly included .{}",
                            dotted(mib::hostwalkMIB)));
  }
}

}  // namespace

int run_probe(const PollOptions& options, Format format) {
  const Plan plan = Planner(options).make_for_one();
  const config::Target& target = plan.targets.front();
  boost::asio::io_context io(1);
  snmp::Network network(io);
  const auto session =
      snmp::open_session(network, target.host, target.port, target.credentials, plan.settings.poll.timeout);
  collect::HostPoller poller(*session, target.label, {});
  PollRecord poll;
  boost::asio::co_spawn(io, poller.poll(plan.settings.poll),
                        [&](const std::exception_ptr& error, PollRecord record) {
                          if (error) std::rethrow_exception(error);
                          poll = std::move(record);
                          io.stop();
                        });
  io.run();

  Report report{{{"host"},
                 {"item", Unit::text, "ITEM"},
                 {"status", Unit::status, "STATUS"},
                 {"detail", Unit::text, "DETAIL", true},
                 {"mend"}}};
  Findings found(report, target.label.name);
  describe(found, poll, poller);
  print(report, format);
  return poll.status == storage::Status::ok ? 0 : 1;
}

}  // namespace hostwalk::cli

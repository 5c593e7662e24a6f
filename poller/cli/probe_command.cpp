#include "poller/cli/probe_command.hpp"

#include <boost/asio/co_spawn.hpp>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/cli/plan.hpp"
#include "poller/collect/host_poller.hpp"
#include "poller/snmp/session.hpp"

namespace hostwalk::cli {
namespace {

/// The rows of one host.
class Findings {
 public:
  Findings(Report& report, const std::string& host) : report_(report), host_(host) {}

  void has(std::string_view item, const std::string& detail, std::string_view mend = {}) {
    add(item, "ok", detail, mend);
  }
  void add(std::string_view item, std::string_view status, const std::string& detail, std::string_view mend) {
    report_.rows.push_back(
        {host_, item, status, text_or_unknown(detail), text_or_unknown(std::string(mend))});
    if (!mend.empty()) report_.footer.push_back(fmt::format("{}: {}", item, mend));
  }
  void lacks(std::string_view item, const std::string& detail, std::string_view mend) {
    add(item, "missing", detail, mend);
  }

 private:
  Report& report_;
  const std::string& host_;
};

void describe_processes(Findings& found, const PollRecord& poll, const usage::Platform& platform) {
  if (poll.status == Status::no_processes) {
    found.lacks("processes", "no hrSWRunTable", platform.mend_for_processes);
    return;
  }
  std::size_t processes = 0;
  for (const Sample& sample : poll.names) processes += sample.count();
  found.add("processes", poll.error.empty() ? "ok" : "partial",
            fmt::format("{} under {}, from {}", processes, counted(poll.names.size(), "name"),
                        poll.source == "hostwalk" ? "HOSTWALK-MIB" : "HOST-RESOURCES"),
            poll.error);
}

void describe_memory(Findings& found, const Memory& memory, const collect::Facts& facts) {
  const std::string_view mend = facts.shows_ucd_memory ? "" : facts.platform->mend_for_memory;
  if (!memory.rule) {
    found.lacks("memory",
                memory.total_kib ? format_kib(*memory.total_kib) + " in all; its use is unknown"
                                 : "no usable figures",
                mend);
    return;
  }
  const bool could_be_better = !mend.empty() && memory.rule == MemoryRule::ram_row && !memory.cached_kib;
  found.has("memory",
            fmt::format("{:.1f}% of {} used, by the rule '{}'", *used_percent(memory),
                        format_kib(*memory.total_kib), to_text(*memory.rule)),
            could_be_better ? fmt::format("cache counts as used; {}", mend) : "");
}

void describe_arc(Findings& found, const Memory& memory, const collect::Facts& facts) {
  const std::string_view command = facts.platform->arc_command;
  const std::string line = fmt::format("extend {} {}", collect::kArcExtension, command);
  if (memory.arc_reclaimable_kib) {
    found.has("zfs-arc", format_kib(*memory.arc_reclaimable_kib) + " counts as cache");
  } else if (facts.has_arc_extension) {
    found.lacks(
        "zfs-arc", "its extend line prints no size and c_min of this host's ARC",
        command.empty() ? "" : "check that ZFS is loaded, and that snmpd's user may run this line: " + line);
  } else if (!command.empty()) {
    found.lacks("zfs-arc", "optional: on a host with ZFS, its cache counts as used",
                fmt::format("with ZFS, in snmpd.conf: `{}`, and view systemonly included .{}", line,
                            dotted(mib::nsExtendObjects)));
  }
}

void describe_load_and_disks(Findings& found, const PollRecord& poll, const collect::HostPoller& poller) {
  const usage::Platform& platform = *poller.facts()->platform;
  const bool has_counters = usage::decode_baseline(poller.baseline()).cpu.user.has_value();
  if (poll.load.load1 || has_counters) {
    found.has("load", poll.load.load1 ? fmt::format("{:.2f}{}", *divide_if_known(poll.load.load1, 100),
                                                    has_counters ? ", and the shares of CPU time" : "")
                                      : "the shares of CPU time");
  } else {
    found.lacks("load", "no load average, I/O wait or steal", platform.mend_for_memory);
  }
  if (poll.file_systems.empty()) {
    found.lacks("file-systems", "none in hrStorageTable", platform.mend_for_processes);
  } else {
    found.has("file-systems", counted(poll.file_systems.size(), "file system"));
  }
}

/// What a recent hostwalk-agent can tell beyond names, and what it would take for the rest.
void describe_details(Findings& found, const PollRecord& poll, const collect::HostPoller& poller) {
  const collect::AgentOffer& offer = poller.agent_offer();
  if (!offer.has_details) {
    found.lacks("details", "no commands, users, services or I/O", "upgrade hostwalk-agent");
    return;
  }
  if (poll.users.empty()) {
    found.lacks("details", "no whole tables of users, services and commands",
                poll.error.empty() ? "check that snmpd's view includes all of HOSTWALK-MIB"
                                   : "mend the processes first");
    return;
  }
  found.has("details", fmt::format("{} and {}", counted(poll.users.size(), "user"),
                                   counted(poll.services.size(), "service")));

  const std::string_view for_exits =
      "give hostwalk-agent CAP_NET_ADMIN, on Linux 5.19 or later and outside a container; its log says what "
      "is in the way";
  if (offer.has_exit_records && offer.has_exec_events) {
    found.has("short-lived", "they have their own name, command, user and service");
  } else {
    found.add("short-lived", "partial",
              offer.has_exit_records  ? "they have their own name, but no script"
              : offer.has_exec_events ? "those that live under a second count as their parent"
                                      : "they count as their parent",
              for_exits);
  }

  const auto describe_figure = [&](std::string_view item, std::size_t metric, const std::string& mend) {
    const std::size_t unknown = offer.names_without[metric];
    if (unknown == 0) {
      found.has(item, "");
    } else {
      found.add(item, unknown < poll.names.size() ? "partial" : "missing",
                "unknown for " + counted(unknown, "name"), mend);
    }
  };
  describe_figure("disk-io", kRead,
                  offer.has_exit_records
                      ? "it takes a kernel with CONFIG_TASK_IO_ACCOUNTING"
                      : fmt::format("{}; or else CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH", for_exits));
  describe_figure("cpu-waits", kWait, "it takes a kernel with CONFIG_TASK_DELAY_ACCT");
  describe_figure("open-files", kFiles, "before Linux 6.2, give hostwalk-agent CAP_DAC_READ_SEARCH");
  const auto limited = std::ranges::count_if(
      poll.services, [](const Sample& each) { return each.figures[kMemLimit].has_value(); });
  if (offer.shows_throttling || limited > 0) {
    found.has("service-limits", counted(limited, "service") + " with a memory limit");
  } else {
    found.lacks("service-limits", "optional: no service shows throttling or a memory limit",
                "they come from cgroup v2, for services with CPUQuota= or MemoryMax=");
  }
}

void describe(Findings& found, const PollRecord& poll, const collect::HostPoller& poller) {
  if (!answered(poll.status)) {
    found.add("snmp", to_text(poll.status), "", poll.error);
    return;
  }
  const collect::Facts& facts = *poller.facts();
  const usage::Platform& platform = *facts.platform;
  found.has("snmp", poll.system);
  if (poll.uptime_seconds) {
    found.has("uptime", format_duration(std::chrono::seconds(*poll.uptime_seconds)));
  } else {
    found.lacks("uptime", "reboots go unnoticed", platform.mend_for_processes);
  }
  if (poll.cpus) {
    found.has("cpus", std::to_string(*poll.cpus));
  } else {
    found.lacks("cpus", "no hrProcessorTable, so no HOST%", platform.mend_for_processes);
  }
  describe_processes(found, poll, platform);
  describe_memory(found, poll.memory, facts);
  if (poll.source != "hostwalk") describe_arc(found, poll.memory, facts);
  describe_load_and_disks(found, poll, poller);

  if (const auto& version = poller.agent_version()) {
    found.has(
        "hostwalk-agent", *version,
        poll.source == "hostwalk" ? "" : "SNMPv1 cannot carry its 64-bit counters; poll with -v 2c or 3");
    if (poll.source == "hostwalk") describe_details(found, poll, poller);
  } else if (&platform == &usage::linux_platform()) {
    found.lacks("hostwalk-agent", "optional: fresh readings, short-lived processes, users, services and I/O",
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
  report.prose = "detail";
  Findings found(report, target.label.name);
  describe(found, poll, poller);
  print(report, format);
  return poll.status == Status::ok ? 0 : 1;
}

}  // namespace hostwalk::cli

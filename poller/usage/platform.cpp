#include "poller/usage/platform.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace hostwalk::usage {
namespace {

bool is_under_enterprise(OidView object_id, const Oid& arc) {
  return starts_with(object_id, child(Oid{1, 3, 6, 1, 4, 1}, arc));
}

/// Its description starts with the host's name, which may be "linux-gateway".
bool is_bsnmpd(const Identity& host) { return is_under_enterprise(host.object_id, {12325}); }

/// Its description is like that of AIX's own agent.
bool is_net_snmp_on_aix(const Identity& host) {
  return is_under_enterprise(host.object_id, {8072, 3, 2, 15});
}

/// Up to 5.6, the version that Apple ships, Net-SNMP converts the kernel's ticks to time. Later versions take
/// them for nanoseconds, which they are only on Intel processors.
bool is_new_net_snmp_on_apple_silicon(const Identity& host) {
  return host.description.starts_with("Darwin") && contains(host.description, "arm64") &&
         !host.net_snmp_version.empty() && !host.net_snmp_version.starts_with("5.6");
}

constexpr std::string_view kFreeBsdArc =
    "/sbin/sysctl kstat.zfs.misc.arcstats.size kstat.zfs.misc.arcstats.c_min";

/// Net-SNMP's habits are in its source, under agent/mibgroup: host/data_access/swrun_*.c, hardware/memory and
/// hardware/cpu. bsnmpd's are in FreeBSD's usr.sbin/bsnmpd/modules/snmp_hostres.
/// Where a description has words of two platforms, the earlier one wins.
const std::vector<Platform>& platforms() {
  static const std::vector<Platform> table{
      {.name = "AIX",
       .description_starts = {"aix"},
       .object_ids = {{2, 3, 1, 2, 1, 1}},
       .description_has = {"runtime aix", "aix version"},
       .cpu_unit_is_doubtful = true,
       .idle_names = {"wait"},
       .name_is_in_path = true,  // hrSWRunName is the package that the program came from
       .system_time_has_wait = true,
       .counts_wait = true,
       .swap_rows_are_devices = true,
       .mend_for_processes = "start hostmibd, and include 1.3.6.1.2.1.25 in the view in /etc/snmpdv3.conf",
       .mend_for_memory = ""},
      {.name = "AIX with Net-SNMP",
       .is_surely = is_net_snmp_on_aix,
       // No kernel process has a name, so the idle loops cannot be told from the others.
       .idle_names = {"wait", "(unnamed)"},
       .idle_is_complete = false,
       .process_memory = "vsz",
       .system_time_has_wait = true,
       .ticks_are_averaged = true},
      {.name = "IBM i",
       .object_ids = {{2, 6, 11}},
       .ram_rows = Platform::RamRows::add_up,  // there is one for each storage pool
       .mend_for_processes = "",
       .mend_for_memory = ""},
      {.name = "Windows",
       .object_ids = {{311}},
       .description_has = {"windows"},
       .idle_names = {"System Idle Process"},
       .has_kernel_threads = false,
       .uptime_in_ms = true,
       .mend_for_processes = "restart the SNMP Service; it serves processes from hostmib.dll",
       .mend_for_memory = ""},
      {.name = "Windows with Net-SNMP",
       .description_starts = {"windows"},
       .object_ids = {{8072, 3, 2, 13}},
       .idle_names = {"System Idle Process"},
       .has_kernel_threads = false,
       .mend_for_memory = ""},
      {.name = "Junos",
       .description_has = {"junos"},
       .idle_names = {"idle", "idle: cpu#"},
       .system_time_has_interrupts = true,
       .mend_for_processes = "",
       .mend_for_memory = ""},
      {.name = "FreeBSD with Net-SNMP",
       .description_starts = {"freebsd"},
       .object_ids = {{8072, 3, 2, 8}},
       .description_has = {"freebsd", "onefs", "pfsense", "opnsense"},
       .counts_children = true,
       .idle_names = {"idle", "idle: cpu#"},
       .system_time_has_interrupts = true,
       .arc_command = kFreeBsdArc},
      {.name = "FreeBSD with bsnmpd",
       .is_surely = is_bsnmpd,
       .cpu_unit_cs = 10,
       .idle_names = {"idle", "idle: cpu#"},
       // It shows the time of only one thread of each process, and "idle" has a thread for each CPU.
       .idle_is_complete = false,
       .process_memory = "vsz",
       .system_time_has_interrupts = true,
       // "Real Memory Metrics" is the memory of processes, and the active part of that.
       .ram_rows = Platform::RamRows::unusable,
       .mend_for_processes =
           "load the module snmp_hostres.so in /etc/snmpd.config (Host Resources on pfSense)",
       .mend_for_memory = "load the module snmp_ucd.so of bsnmp-ucd in /etc/snmpd.config (UCD on pfSense)"},
      {.name = "OpenBSD",
       .description_starts = {"openbsd"},
       .object_ids = {{8072, 3, 2, 12}, {30155}},
       .description_has = {"openbsd"},
       .idle_names = {"idle#"},
       .system_time_has_interrupts = true},
      {.name = "NetBSD",
       .description_starts = {"netbsd"},
       .object_ids = {{8072, 3, 2, 7}},
       .description_has = {"netbsd"},
       .system_time_has_interrupts = true,
       .buffers_are_usable = false},  // memBuffer is the room that is left for buffers
      {.name = "DragonFly BSD",
       .description_starts = {"dragonfly"},
       .object_ids = {{8072, 3, 2, 17}},
       .process_memory = "vsz",
       .system_time_has_interrupts = true},
      {.name = "macOS", .description_starts = {"darwin"}, .object_ids = {{8072, 3, 2, 16}}},
      {.name = "macOS on Apple silicon with a later Net-SNMP",
       .is_surely = is_new_net_snmp_on_apple_silicon,
       .cpu_is_unusable = "Net-SNMP after 5.6 gives far too little CPU time on Apple silicon, so CPU is "
                          "unknown; use the snmpd that comes with macOS"},
      {.name = "Solaris",
       .description_starts = {"sunos"},
       .object_ids = {{8072, 3, 2, 3}, {42, 2, 1, 1}},
       .description_has = {"sunos", "solaris"},
       .cuts_names = true,
       .system_time_has_wait = true,
       .arc_command = "/usr/bin/kstat -p zfs:0:arcstats:size zfs:0:arcstats:c_min"},
      {.name = "Linux",
       .description_starts = {"linux"},
       .object_ids = {{8072, 3, 2, 10}},
       .description_has = {"linux"},
       .cuts_names = true,
       .counts_wait = true,
       .counts_steal = true,
       .entry_11 = Platform::Entry11::available,
       .shared_hides_in_cached = true,
       .arc_command = "/bin/grep -w -e size -e c_min -e hdr_size -e dnode_size -e memory_all_bytes "
                      "/proc/spl/kstat/zfs/arcstats"},
  };
  return table;
}

}  // namespace

bool Platform::is_idle_loop(std::string_view process_name) const {
  return std::ranges::any_of(idle_names, [&](std::string_view idle) {
    if (!idle.ends_with('#')) return process_name == idle;
    idle.remove_suffix(1);
    return process_name.starts_with(idle) && parse_number<unsigned>(process_name.substr(idle.size()));
  });
}

const Platform& identify(const Identity& identity) {
  const std::string text = lower(identity.description);
  // Any word of a description may be the host's name, so a word is the weakest evidence.
  const auto evidence_for = [&](const Platform& platform) {
    if (platform.is_surely != nullptr && platform.is_surely(identity)) return 4;
    if (std::ranges::any_of(platform.description_starts, [&](auto start) { return text.starts_with(start); }))
      return 3;
    if (std::ranges::any_of(platform.object_ids,
                            [&](const Oid& arc) { return is_under_enterprise(identity.object_id, arc); }))
      return 2;
    return std::ranges::any_of(platform.description_has, [&](auto word) { return contains(text, word); }) ? 1
                                                                                                          : 0;
  };
  const Platform& best = *std::ranges::max_element(platforms(), {}, evidence_for);
  return evidence_for(best) > 0 ? best : unknown_platform();
}

const Platform& unknown_platform() {
  static const Platform unknown{.name = "unknown",
                                .idle_names = {"System Idle Process"},
                                .cuts_names = true,
                                .counts_wait = true,
                                .counts_steal = true,
                                .entry_11 = Platform::Entry11::either};
  return unknown;
}

const Platform& linux_platform() {
  static const Identity identity{.description = "Linux"};
  static const Platform& found = identify(identity);
  return found;
}

}  // namespace hostwalk::usage

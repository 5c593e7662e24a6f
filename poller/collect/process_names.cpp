#include "poller/collect/process_names.hpp"

#include <boost/asio/use_awaitable.hpp>

#include "common/encoding.hpp"
#include "common/text.hpp"
#include "mibs/standard_oids.hpp"
#include "model/process_name.hpp"
#include "poller/collect/stock_commands.hpp"

namespace hostwalk::collect {
namespace {

using usage::Process;

Oid cell(const Oid& column, SubId index) { return child(column, {index}); }

bool has_no_memory(const Process& row) { return row.mem_kib.value_or(0) == 0; }

/// Twice, as a process that is just exiting has no memory, yet is still running.
constexpr int kStatusReads = 2;

/// The first PID after init's that has memory. On Linux, those before it are the kernel's threads from the
/// boot.
std::uint32_t first_with_memory(const usage::ProcessTable& table) {
  const auto found = std::ranges::find_if(
      table.rows, [](const Process& row) { return row.index > 1 && !has_no_memory(row); });
  return found != table.rows.end() ? found->index : 0;
}

/// Most names are short and plain, and own_name() would only copy them.
bool is_own_name(std::string_view tidy) {
  return tidy.size() <= kKernelNameLength &&
         std::ranges::all_of(tidy, [](char c) { return c > ' ' && c <= '~' && c != '/'; });
}

bool has_kthreadd(const usage::ProcessTable& table) {
  return table.rows.size() > 1 && table.rows[1].name == "kthreadd";
}

/// snmpd gives an idle kernel thread the same status, type and empty path as a zombie, so only its name
/// tells. One that is not known here is left out of the counts, which matters less than a dead service that
/// counts as running.
bool is_kernel_thread(std::string_view name) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"rcu_",       "kthread",         "kswapd",    "kcompactd", "khugepaged", "khungtaskd",
       "kblockd",    "kintegrityd",     "kdevtmpfs", "kauditd",   "ksmd",       "kstrp",
       "kthrotld",   "kaluad",          "kdmflush",  "kmpath",    "kpsmoused",  "oom_reaper",
       "writeback",  "netns",           "cryptd",    "scsi_",     "ata_sff",    "ext4-",
       "xfs-",       "xfsalloc",        "xfs_",      "btrfs-",    "nvme-",      "ipv6_addrconf",
       "inet_frag_", "zswap",           "blkcg_",    "edac-",     "acpi_",      "watchdogd",
       "slub_",      "charger_manager", "rpciod",    "xprtiod",   "nfsiod",     "pool_workqueue"});
  return contains(name, "/") || name.ends_with("wq") || name == "md" || name == "mld" ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

bool shows_linux(const usage::ProcessTable& table) {
  return has_kthreadd(table) || std::ranges::any_of(table.rows, [](const Process& row) {
           return row.name.starts_with("ksoftirqd/");
         });
}

std::vector<ProcessNames::Question> ProcessNames::plan(const usage::ProcessTable& table,
                                                       const config::Groups& groups) {
  const bool agent_reports_memory = !std::ranges::all_of(table.rows, has_no_memory);
  const usage::Platform& platform = *table.platform;
  const std::uint32_t first_daemon = has_kthreadd(table) ? first_with_memory(table) : 0;
  std::vector<Question> questions;
  std::unordered_map<std::uint32_t, Known> still_here;
  for (const Process& row : table.rows) {
    const bool kernel_thread = has_no_memory(row) && (row.index < first_daemon || is_kernel_thread(row.name));
    const bool needs_name =
        platform.name_is_in_path ||
        (!kernel_thread &&
         (trim(row.name).empty() || (platform.cuts_names && row.name.size() == kKernelNameLength) ||
          (!groups.rules().empty() && groups.need_command_line(std::string(trim(row.name))))));
    const bool needs_status = agent_reports_memory && has_no_memory(row) && !kernel_thread;
    if (!needs_name && !needs_status) continue;

    Known& known = still_here[row.index];
    const auto before = known_.find(row.index);
    const bool same_process =
        before != known_.end() && before->second.sent_name == row.name && before->second.cpu_cs <= row.cpu_cs;
    known = same_process ? std::move(before->second) : Known{row.name};
    // A zombie's counter stands still.
    if (known.is_invalid && known.cpu_cs < row.cpu_cs)
      known = {.sent_name = row.name,
               .name = known.name,
               .status_reads = kStatusReads,
               .is_group = known.is_group,
               .own_name = known.own_name,
               .command = known.command};
    known.cpu_cs = row.cpu_cs;
    known.is_invalid &= needs_status;
    if (needs_name && !known.name) questions.push_back({row.index, false});

    if (needs_status && !known.is_invalid && known.status_reads < kStatusReads)
      questions.push_back({row.index, true});
  }
  known_ = std::move(still_here);
  return questions;
}

/// Net-SNMP on Linux gives the type operatingSystem to every process without a command line, zombies too. So
/// there the type tells them apart only once some zombie has been seen with another.
bool ProcessNames::type_tells_zombies(const usage::ProcessTable& table) const {
  return !table.from_net_snmp || table.snapshot_time || std::ranges::any_of(known_, [](const auto& entry) {
    return entry.second.is_invalid && entry.second.type == static_cast<int>(mib::RunType::application);
  });
}

void ProcessNames::learn_name(Known& known, const std::string& path, const std::string& arguments,
                              const usage::Platform& platform, const std::string& encoding,
                              const config::PollSettings& settings) {
  const config::Groups& groups = settings.groups;
  ProcessTraits traits{.path = from_code_page(trim(path), encoding),
                       .arguments = from_code_page(arguments, encoding)};
  const bool use_path = platform.name_is_in_path && !traits.path.empty();
  traits.process =
      whole_name(use_path ? "" : from_code_page(known.sent_name, encoding), traits.path, traits.arguments);
  const GroupRule* const group = find_group(groups.rules(), traits);
  known.is_group = group != nullptr;
  known.own_name = own_name(traits.process, false);
  known.command = stock_command(known.own_name, traits.path, traits.arguments, settings.keep_arguments);
  known.name = group != nullptr
                   ? group->name_for(stock_command(known.own_name, traits.path, traits.arguments, false))
                   : traits.process.substr(0, mib::kLongestRunText);
  if (group == nullptr && arguments.size() >= mib::kLongestRunText - 1 &&
      groups.need_command_line(traits.process))
    cut_short_ = traits.process;
}

snmp::Task<> ProcessNames::resolve(snmp::Client& client, usage::ProcessTable& table,
                                   const std::string& encoding, const config::PollSettings& settings) {
  const config::Groups& groups = settings.groups;
  const std::vector<Question> questions = plan(table, groups);
  for (std::size_t first = 0; first < questions.size() && !client.failed(); first += kProcessesInRequest) {
    const auto batch =
        std::span(questions).subspan(first, std::min(kProcessesInRequest, questions.size() - first));
    std::vector<Oid> names;
    for (const Question& question : batch) {
      names.push_back(cell(question.for_status ? mib::hrSWRunStatus : mib::hrSWRunPath, question.index));
      names.push_back(cell(question.for_status ? mib::hrSWRunType : mib::hrSWRunParameters, question.index));
    }
    const std::vector<snmp::Value> values = co_await client.get(names);
    if (client.failed()) break;
    auto value = values.begin();
    for (const Question& question : batch) {
      Known& known = known_[question.index];
      if (question.for_status) {
        known.is_invalid = value[0].number == static_cast<int>(mib::RunStatus::invalid);
        known.type = value[1].number;
        ++known.status_reads;
      } else {
        learn_name(known, value[0].text.value_or(""), value[1].text.value_or(""), *table.platform, encoding,
                   settings);
      }
      value += 2;
    }
  }

  const bool believe_type = type_tells_zombies(table);
  const auto is_zombie = [&](const Known& known) {
    return known.is_invalid &&
           !(believe_type && known.type == static_cast<int>(mib::RunType::operating_system));
  };
  for (Process& row : table.rows) {
    if (!encoding.empty()) row.name = from_code_page(row.name, encoding);
    const auto found = known_.empty() ? known_.end() : known_.find(row.index);
    const Known* const known = found != known_.end() ? &found->second : nullptr;
    const bool is_resolved = known != nullptr && known->name;
    const std::string_view name = tidy_name(is_resolved ? *known->name : row.name);
    if (table.platform->is_idle_loop(name)) row.kind = Process::Kind::idle;
    if (known != nullptr && is_zombie(*known) && row.kind != Process::Kind::idle)
      row.kind = Process::Kind::zombie;
    if (is_resolved && known->is_group) {
      row.name = *known->name;
    } else if (name != row.name || !is_own_name(name)) {
      row.name = own_name(name, has_no_memory(row) && table.platform->has_kernel_threads);
    }
    if (is_resolved) {
      row.naming = std::make_shared<const Process::Naming>(
          Process::Naming{known->is_group ? known->own_name : "", known->command});
    } else if (const GroupRule* const group = groups.for_name(row.name)) {
      row.naming = std::make_shared<const Process::Naming>(
          Process::Naming{std::exchange(row.name, group->name_for(row.name))});
    }
  }
}

}  // namespace hostwalk::collect

#include "agent/snapshot/identifier.hpp"

#include <cerrno>

#include "agent/linux/container_names.hpp"
#include "agent/linux/system.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "model/command.hpp"
#include "model/process_name.hpp"

namespace hostwalk::agent {
namespace {

/// Rules, and the search for a main class behind a long class path, see this much of a command line.
constexpr std::size_t kLongestCommandRead = 128 << 10;
constexpr std::size_t kMostRemembered = 10'000;

}  // namespace

Identifier::Identifier(const Root& proc, Root var, const Settings& settings)
    : proc_(proc),
      var_(std::move(var)),
      settings_(settings),
      needs_units_(std::ranges::any_of(settings.groups,
                                       [](const GroupRule& rule) { return !rule.wanted.unit.empty(); })) {}

std::string Identifier::name_of_user(std::int64_t uid) {
  const auto now = std::chrono::steady_clock::now();
  if (now >= look_up_nameless_at_) {
    // A directory service may have been down when they were looked up.
    std::erase_if(users_, [](const auto& user) { return user.second == std::to_string(user.first); });
    look_up_nameless_at_ = now + std::chrono::minutes(5);
  }
  if (const auto known = users_.find(uid); known != users_.end()) return known->second;
  const auto name = user_name(proc_.guard(), uid);
  if (!name) return std::to_string(uid);
  if (users_.size() >= kMostRemembered) users_.clear();
  return users_[uid] = *name;
}

std::string Identifier::name_for(ProcessTraits traits, OptionalInt uid, std::string_view command) const {
  const GroupRule* group = find_group(settings_.groups, traits);
  if (uid && !settings_.groups.empty()) {
    traits.user = std::to_string(*uid);
    if (const GroupRule* const by_number = find_group(settings_.groups, traits);
        by_number != nullptr && (group == nullptr || by_number < group))
      group = by_number;
  }
  return group != nullptr ? group->name_for(command) : traits.process;
}

void Identifier::read_service(const std::string& folder, Identity& identity, Attribution& owner) {
  const FileContent cgroups = proc_.read(folder + "cgroup", 16'384);
  if (cgroups.error != 0) return;
  if (needs_units_) identity.unit = parse_unit(cgroups.bytes);
  CgroupService service = parse_service(cgroups.bytes);
  if (!service_names_.contains(service.id)) {
    std::string name = limited_utf8(read_service_name(var_, service), mib::kLongestName);
    if (service_names_.size() >= kMostRemembered) service_names_.clear();
    service_names_[service.id] = std::move(name);
  }
  owner.service = service_names_[service.id];
  identity.cgroup = std::move(service.folder);
  identity.container_cgroup = std::move(service.container_folder);
}

std::shared_ptr<const Identity> Identifier::find_or_read(int pid, const FindProcess& known, int generation) {
  constexpr int kMostGenerations = 50;  // PID reuse can make a loop of parents
  if (const Process* const process = known(pid)) return process->identity;
  if (const auto found = ancestors_.find(pid); found != ancestors_.end()) return found->second;
  if (pid <= 0 || generation > kMostGenerations) return nullptr;
  const FileContent content = proc_.read(fmt::format("{}/stat", pid), 4096);
  const auto stat = parse_stat(content.bytes);
  auto identity = stat ? identify(pid, *stat, nullptr, known, generation) : nullptr;
  return ancestors_[pid] = std::move(identity);
}

std::shared_ptr<const Identity> Identifier::identify(int pid, const NamedStat& stat,
                                                     const std::shared_ptr<const Identity>& earlier,
                                                     const FindProcess& known, int generation) {
  const std::string folder = std::to_string(pid) + "/";
  Identity identity{.kernel_name = std::string(stat.name), .words = "", .uid = 0, .effective_uid = 0};
  Attribution owner;
  bool is_cut_short = false;
  if (stat.stat.is_kernel_thread) {
    owner.service = kNoService;
  } else {
    FileContent words = proc_.read(folder + "cmdline", kLongestCommandRead);
    // A dying process has no command line, and must not change its name for that.
    if (earlier && earlier->kernel_name == stat.name && words.bytes.empty()) return earlier;
    if (words.error == EACCES || words.error == EPERM)
      log::warn_once("cmdline",
                     "some command lines may not be read; those processes have no path or arguments");
    is_cut_short = words.bytes.size() >= kLongestCommandRead;
    words.bytes.erase(words.bytes.find_last_not_of('\0') + 1);
    identity.words = words.error == 0 ? std::optional(std::move(words.bytes)) : std::nullopt;
    const UserIds ids = parse_user_ids(proc_.read(folder + "status", 1024).bytes);
    identity.uid = ids.real;
    identity.effective_uid = ids.effective;
    read_service(folder, identity, owner);
    // It has ended while it was being read.
    if (earlier && earlier->kernel_name == stat.name && owner.service.empty() &&
        !earlier->owner->service.empty())
      return earlier;
  }
  if (identity.uid) identity.user = name_of_user(*identity.uid);
  if (identity.effective_uid) identity.effective_user = name_of_user(*identity.effective_uid);
  owner.user = limited_utf8(identity.effective_user, mib::kLongestName);

  ProcessTraits traits{"", std::string(identity.path()), identity.arguments(), identity.user, identity.unit};
  traits.process = identity.own_name =
      own_name(whole_name(stat.name, traits.path, traits.arguments), stat.stat.is_kernel_thread);
  CommandLine line =
      command_line_from_words(identity.own_name, identity.words ? std::string_view(*identity.words) : "");
  line.is_cut_short = is_cut_short;
  if (settings_.hide_arguments) line.arguments.clear();
  owner.command = command_of(line);
  owner.name = name_for(std::move(traits), identity.uid, owner.command);

  if (earlier) {
    owner.parents = earlier->owner->parents;
    identity.was_started_by_init = earlier->was_started_by_init;
  } else if (const auto parent = find_or_read(stat.stat.parent, known, generation + 1)) {
    owner.parents = parents_of_child(*parent->owner, parent->was_started_by_init);
    identity.was_started_by_init = stat.stat.parent == 1;
  }
  identity.owner = earlier && *earlier->owner == owner ? earlier->owner : share(owner);

  if (identity.words) {
    // A program that rewrites its title has its arguments in its first word.
    const std::size_t end = settings_.hide_arguments
                                ? identity.path().substr(0, identity.path().find(' ')).size()
                                : Identity::kLongestCommand;
    identity.words = identity.words->substr(0, std::min(end, Identity::kLongestCommand));
  }
  return earlier && *earlier == identity ? earlier : identities_.share(std::move(identity));
}

}  // namespace hostwalk::agent

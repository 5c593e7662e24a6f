#include "agent/snapshot/service_limits.hpp"

#include <set>
#include <unordered_set>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {

ServiceLimits::ServiceLimits(Root sys)
    // A host that also has version 1 keeps version 2 in a folder of its own.
    : sys_(std::move(sys)), tree_(sys_.exists("fs/cgroup/unified") ? "fs/cgroup/unified" : "fs/cgroup") {}

std::string ServiceLimits::read_file_of(const std::string& cgroup, std::string_view name) const {
  return cgroup.empty() ? "" : sys_.read(fmt::format("{}{}/{}", tree_, cgroup, name), 4096).bytes;
}

OptionalInt ServiceLimits::read_oom_kills(const std::string& cgroup) const {
  return KeyedFigures(read_file_of(cgroup, "memory.events"))["oom_kill"];
}

std::map<std::string, ServiceLimit> ServiceLimits::read(const Processes& processes) {
  // One name can have several cgroups, as a user's unit does for each user.
  struct Cgroups {
    std::set<std::string> own, with_containers;
  };
  std::map<std::string, Cgroups> services;
  std::unordered_set<const Identity*> seen;
  for (const Process& process : processes) {
    const Identity& identity = *process.identity;
    if (identity.cgroup.empty() || !seen.insert(&identity).second) continue;
    Cgroups& cgroups = services[identity.owner->service];
    cgroups.own.insert(identity.cgroup);
    cgroups.with_containers.insert({identity.cgroup, identity.container_cgroup});
  }

  // A cgroup keeps its counter while it has no process, so the last reading is kept for as long as it exists.
  read_usec_ = throttled_usec_;
  std::erase_if(read_usec_, [&](const auto& entry) { return !sys_.exists(tree_ + entry.first); });
  std::map<std::string, ServiceLimit> limits;
  for (const auto& [name, cgroups] : services) {
    ServiceLimit limit{.mem_limit_kib = 0};
    for (const std::string& cgroup : cgroups.own) {
      const OptionalInt bytes = parse_figure(trim(read_file_of(cgroup, "memory.max")));  // or "max"
      limit.mem_limit_kib =
          add_if_known(limit.mem_limit_kib, bytes ? OptionalInt(*bytes / 1024) : std::nullopt);
    }
    for (const std::string& cgroup : cgroups.with_containers) {
      const OptionalInt usec = KeyedFigures(read_file_of(cgroup, "cpu.stat"))["throttled_usec"];
      if (!usec) continue;
      read_usec_[cgroup] = *usec;
      // A cgroup that is new, or whose counter has fallen, was made since the last reading.
      const auto before = throttled_usec_.find(cgroup);
      const bool is_new = before == throttled_usec_.end() || before->second > *usec;
      add_known(limit.throttled_ns, OptionalInt(1000 * (*usec - (is_new ? 0 : before->second))));
    }
    limits[name] = limit;
  }
  return limits;
}

}  // namespace hostwalk::agent

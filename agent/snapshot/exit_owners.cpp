#include "agent/snapshot/exit_owners.hpp"

#include "model/process_name.hpp"

namespace hostwalk::agent {

void ExitOwners::prepare(std::vector<ExitRecord>& records, const FindProcess& known) {
  seen_parents_.clear();
  unseen_parents_.clear();
  for (ExitRecord& record : records) {
    record.user = identifier_.name_of_user(record.uid);
    if (seen_parents_.contains(record.parent)) continue;
    auto parent = identifier_.find_or_read(record.parent, known);
    seen_parents_[record.parent] = std::move(parent);
  }
  // A shell that lived for a moment is in the same batch as its children.
  for (const ExitRecord& record : records) {
    const auto found = record.is_first_thread ? seen_parents_.find(record.pid) : seen_parents_.end();
    if (found != seen_parents_.end() && !found->second) unseen_parents_[record.pid] = record;
  }
}

/// What a scan would have found if the process had had the record's user then, as after setuid().
Attribution ExitOwners::with_user_of(const ExitRecord& record, const Identity& identity) const {
  Attribution owner = *identity.owner;
  if (identity.uid == record.uid) return owner;
  owner.user = limited_utf8(record.user, mib::kLongestName);
  const auto name_as = [&](OptionalInt uid, const std::string& user) {
    return identifier_.name_for(
        {identity.own_name, std::string(identity.path()), identity.arguments(), user, identity.unit}, uid,
        owner.command);
  };
  // The scan's rules saw more of the arguments than are kept, so its name stands unless the user matters.
  if (std::string name = name_as(record.uid, record.user); name != name_as(identity.uid, identity.user))
    owner.name = std::move(name);
  return owner;
}

ExitOwners::Parent ExitOwners::parent_with(int pid, int generation) {
  constexpr int kMostGenerations = 20;  // PID reuse can make a loop of parents
  if (const auto seen = seen_parents_.find(pid); seen != seen_parents_.end() && seen->second)
    return {seen->second, seen->second->owner, seen->second->unit, seen->second->was_started_by_init};
  const auto unseen = unseen_parents_.find(pid);
  if (unseen == unseen_parents_.end() || generation == kMostGenerations) return {};
  const ExitRecord& record = unseen->second;
  const Parent grandparent = parent_with(record.parent, generation + 1);
  return {nullptr, owner_of_unseen(record, grandparent), grandparent.unit, record.parent == 1};
}

Owner ExitOwners::owner_of_unseen(const ExitRecord& record, const Parent& parent) {
  constexpr int kKernelThreadsParent = 2;
  Attribution owner;
  if (parent.identity && record.never_ran_exec && parent.identity->kernel_name == record.name) {
    // A copy of its parent, such as a server's worker, has the parent's command line.
    owner = with_user_of(record, *parent.identity);
  } else {
    const auto whole = whole_names_.find(record.name);
    owner.command =
        own_name(whole != whole_names_.end() && !whole->second.empty() ? whole->second : record.name,
                 record.parent == kKernelThreadsParent);
    owner.name = identifier_.name_for({.process = owner.command, .user = record.user, .unit = parent.unit},
                                      record.uid, owner.command);
    owner.user = limited_utf8(record.user, mib::kLongestName);
    if (parent.owner) owner.service = parent.owner->service;
  }
  // Init's children are the first processes of other services, or orphans from anywhere.
  if (record.parent == 1 && owner.service != kNoService) owner.service.clear();
  owner.parents = parent.owner ? parents_of_child(*parent.owner, parent.was_started_by_init) : "";
  return identifier_.share(std::move(owner));
}

Owner ExitOwners::owner_of(const ExitRecord& record, const Process* seen) {
  if (seen == nullptr) return owner_of_unseen(record, parent_with(record.parent, 0));
  const Identity& identity = *seen->identity;
  return identity.uid == record.uid ? identity.owner : identifier_.share(with_user_of(record, identity));
}

void ExitOwners::learn_whole_names(const Processes& processes) {
  if (whole_names_.size() > settings_.max_names) whole_names_.clear();
  for (const Process& process : processes) {
    const Identity& identity = *process.identity;
    const std::string& name = identity.own_name;
    if (identity.kernel_name.size() != kKernelNameLength || name.size() <= kKernelNameLength ||
        !name.starts_with(identity.kernel_name))
      continue;
    if (const auto [entry, is_new] = whole_names_.try_emplace(identity.kernel_name, name);
        entry->second != name)
      entry->second.clear();
  }
}

}  // namespace hostwalk::agent

#include "agent/snmp/walks.hpp"

#include <array>
#include <tuple>

namespace hostwalk::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostWalks = 128;
constexpr auto kLongestPause = 10s;
/// Nothing tells us that a walk has ended. One that has been silent this long holds up no other.
constexpr auto kLongestSilenceWaitedFor = 250ms;
/// A slow manager must not make another time out, or slow all of its walk.
constexpr auto kLongestHoldOfARequest = 500ms;
constexpr auto kLongestHoldOfAWalk = 3s;

template <typename Names>
bool stands_at(const Walks::Walk& walk, const Names& names) {
  return std::ranges::any_of(walk.returned, [&](const Oid& returned) {
    return std::ranges::any_of(names, [&](OidView name) { return std::ranges::equal(name, returned); });
  });
}

bool is_in_transaction(const Walks::Walk& walk, Walks::Origin origin) {
  return origin.transaction != 0 && walk.origin.transaction == origin.transaction;
}

}  // namespace

/// Of the walks that stand at one of the names, the likeliest to be the request's. It may be of another
/// address, as some managers send each request from another port.
std::list<Walks::Walk>::iterator Walks::find_standing_at(std::span<const OidView> names, Origin origin) {
  const auto likelihood = [&](const Walk& walk) {
    const auto stands_at_it = [&](OidView name) { return stands_at(walk, std::array{name}); };
    const bool is_live = !walk.went_on_from_another_port;
    return std::tuple(is_in_transaction(walk, origin), std::ranges::all_of(names, stands_at_it), is_live,
                      is_live && walk.origin.manager == origin.manager);
  };
  auto found = walks_.end();
  for (auto walk = walks_.begin(); walk != walks_.end(); ++walk) {
    // The manager of a held walk has not been told yet where it stands.
    if (walk->send_held_answer || !stands_at(*walk, names)) continue;
    if (found == walks_.end() || likelihood(*walk) > likelihood(*found)) found = walk;
  }
  return found;
}

/// For a request at which no walk stands: the walk whose snapshots it should get, if any.
const Walks::Walk* Walks::find_to_branch_from(std::span<const OidView> names, Origin origin) const {
  const auto latest = [&](const auto& fits) {
    const auto found = std::ranges::find_if(walks_, fits);
    return found != walks_.end() ? &*found : nullptr;
  };
  // One request has gone on into another of our regions, or asks for several side by side.
  if (const Walk* const walk = latest([&](const Walk& each) { return is_in_transaction(each, origin); }))
    return walk;

  const OidView name = names.front();
  const Object* const object = catalog_.object_of(name);
  const bool in_mid_table = object != nullptr && name.size() > object->oid.size() && name.back() != 0;
  if (!in_mid_table) return nullptr;
  // A reply was lost or cut short, and the manager asks again for rows that its last request covered. If the
  // walk began at this row, it is rather a manager that always starts here, and wants fresh figures.
  const auto has_passed = [&](const Walk& each) {
    return each.origin.manager == origin.manager && precedes(each.began_at, name);
  };
  const auto covered_it = [&](const Walk& each) {
    return each.origin.manager == origin.manager && !precedes(name, each.transaction_began_at) &&
           (each.returned.empty() || precedes(name, each.returned.front()));
  };
  if (const Walk* const walk = latest(covered_it)) return has_passed(*walk) ? walk : nullptr;
  return !walks_.empty() && has_passed(walks_.front()) ? &walks_.front() : nullptr;
}

Walks::Walk& Walks::find(std::span<const OidView> names, Origin origin) {
  const auto now = Clock::now();
  if (const auto existing = find_standing_at(names, origin); existing != walks_.end()) {
    if (existing->went_on_from_another_port) {
      // The manager asks again after a lost reply, so the walk that gave that reply will not go on either.
      for (Walk& walk : walks_) {
        walk.went_on_from_another_port |= std::ranges::equal(walk.transaction_began_at, names.front()) &&
                                          !walk.view.has_other_processes_than(existing->view);
      }
    }
    if (existing->origin.manager == origin.manager) {
      existing->went_on_from_another_port = false;
      walks_.splice(walks_.begin(), walks_, existing);
    } else {
      // It stays where it is, in case this is another manager after all.
      existing->went_on_from_another_port = true;
      walks_.push_front({existing->view, existing->began_at});
    }
  } else {
    const Walk* const source = find_to_branch_from(names, origin);
    walks_.push_front({source != nullptr ? source->view : View(snapshots_),
                       Oid(names.front().begin(), names.front().end())});
  }
  while (walks_.size() > kMostWalks && !walks_.back().send_held_answer) walks_.pop_back();

  Walk& walk = walks_.front();
  if (!is_in_transaction(walk, origin)) {
    walk.transaction_began_at.assign(names.front().begin(), names.front().end());
    walk.transaction_started = now;
  }
  walk.origin = origin;
  walk.returned.clear();
  walk.used_at = now;
  walk.view.begin_request();
  return walk;
}

bool Walks::must_wait(const Walk& walk) const {
  const auto now = Clock::now();
  const bool is_known_by_its_address = walk.origin.manager != 0;
  if (is_known_by_its_address || now - walk.transaction_started > kLongestHoldOfARequest ||
      walk.held_for > kLongestHoldOfAWalk)
    return false;
  return std::ranges::any_of(walks_, [&](const Walk& other) {
    return !other.send_held_answer && now - other.used_at < kLongestSilenceWaitedFor &&
           other.view.has_other_processes_than(walk.view) && stands_at(other, walk.returned);
  });
}

bool Walks::release_answers() {
  bool released = false;
  // Those that have waited longest go first.
  for (auto next = walks_.end(); next != walks_.begin();) {
    const auto walk = std::prev(next);
    if (!walk->send_held_answer || must_wait(*walk)) {
      next = walk;
      continue;
    }
    const auto now = Clock::now();
    walk->held_for += now - std::exchange(walk->used_at, now);
    std::exchange(walk->send_held_answer, nullptr)();
    walks_.splice(walks_.begin(), walks_, walk);
    released = true;
  }
  return released;
}

bool Walks::holds_answers() const {
  return std::ranges::any_of(walks_, [](const Walk& walk) { return walk.send_held_answer != nullptr; });
}

void Walks::expire() {
  std::erase_if(walks_, [now = Clock::now()](const Walk& walk) {
    return !walk.send_held_answer && now - walk.used_at > (walk.returned.empty() ? 1s : kLongestPause);
  });
}

}  // namespace hostwalk::agent

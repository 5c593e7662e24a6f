#include "agent/snapshot/parent_debts.hpp"

namespace hostwalk::agent {
namespace {

/// PID reuse can make a loop of parents.
constexpr int kMostGenerations = 1000;

}  // namespace

void ParentDebts::pass_debts_up(const Processes& before, const Processes& now) {
  std::map<int, Debt> debts;
  for (const Process& process : before) {
    const auto own = debts_.find(process.pid);
    const std::int64_t outstanding = own != debts_.end() ? own->second.amount : 0;
    if (same_in(now, process) != nullptr) {
      if (outstanding > 0) {
        debts[process.pid].carried += outstanding;
        debts[process.pid].may_go_to_ancestors |= own->second.may_go_to_ancestors;
      }
      continue;
    }
    // Its time goes to whoever reaped it, and from each of those that has exited too, on to the next.
    const Process* ancestor = find_process(before, process.stat.parent);
    int generations = 0;
    for (; ancestor != nullptr && same_in(now, *ancestor) == nullptr && generations < kMostGenerations;
         ++generations) {
      ancestor = find_process(before, ancestor->stat.parent);
    }
    Debt& debt = debts[ancestor != nullptr ? ancestor->pid : 1];
    debt.amount += counter_.own(process) + counter_.inherited(process) + outstanding;
    // If its parent went first, init or a subreaper had it.
    debt.may_go_to_ancestors |=
        generations > 0 || (ancestor != nullptr && same_in(now, *ancestor)->stat.is_exiting);
  }
  debts_ = std::move(debts);
}

std::map<int, std::int64_t> ParentDebts::uncredited(const Processes& before, const Processes& now) {
  pass_debts_up(before, now);
  std::map<int, std::int64_t> growth;
  for (const Process& process : now) {
    const Process* const earlier = same_in(before, process);
    const std::int64_t grown =
        counter_.inherited(process) - (earlier != nullptr ? counter_.inherited(*earlier) : 0);
    if (grown > 0) growth[process.pid] = grown;
  }
  const auto repay = [&](Debt& debt, int pid) {
    const auto found = growth.find(pid);
    if (found == growth.end()) return;
    for (std::int64_t* owed : {&debt.carried, &debt.amount}) {
      const std::int64_t paid = std::clamp<std::int64_t>(*owed, 0, found->second);
      *owed -= paid;
      found->second -= paid;
    }
  };
  // What is left of a new debt waits for one more scan, as the parent may have been read before it reaped. It
  // waits no longer: a parent that ignores SIGCHLD never gets the time.
  for (auto& [pid, debt] : debts_) repay(debt, pid);
  for (auto& [pid, debt] : debts_) {
    const Process* ancestor = debt.may_go_to_ancestors ? find_process(now, pid) : nullptr;
    for (int generations = 0; ancestor != nullptr && generations < kMostGenerations; ++generations) {
      repay(debt, ancestor->stat.parent);
      ancestor = find_process(now, ancestor->stat.parent);
    }
  }
  std::erase_if(growth, [](const auto& entry) { return entry.second <= 0; });
  return growth;
}

}  // namespace hostwalk::agent

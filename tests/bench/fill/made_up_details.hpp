#pragma once

#include "model/attribution.hpp"
#include "model/leaders.hpp"
#include "tests/bench/made_up_fleet.hpp"

namespace hostwalk::bench::made_up {

inline constexpr std::size_t kUsers = 12;
inline constexpr std::size_t kServices = 40;

/// Makes a poll of the made-up fleet one of hostwalk-agent's. Every busy name also reads, writes and waits a
/// random amount and has a random number of files open, and each name has one command.
inline void add_details(PollRecord& poll, std::mt19937_64& random) {
  const auto below = [&](std::uint64_t end) { return static_cast<std::int64_t>(random() % end); };
  poll.users.assign(kUsers, {});
  poll.services.assign(kServices, {});
  std::vector<Sample> commands;
  for (std::size_t i = 0; i < poll.names.size(); ++i) {
    Sample& name = poll.names[i];
    const bool is_busy = name.cpu_cs() > 0;
    name.figures[kSwap] = 0;
    name.figures[kRead] = is_busy ? 4 * below(250) : 0;
    name.figures[kWrite] = is_busy ? 4 * below(1000) : 0;
    name.figures[kWait] = is_busy ? below(100) : 0;
    name.figures[kFiles] = 20 + (is_busy ? below(10) : 0);
    Sample& user = poll.users[i * kUsers / poll.names.size()];
    Sample& service = poll.services[i * kServices / poll.names.size()];
    user.label = "user" + std::to_string(&user - poll.users.data());
    service.label = "unit" + std::to_string(&service - poll.services.data()) + ".service";
    add_known(user.figures, name.figures);
    add_known(service.figures, name.figures);
    service.figures[kThrottled] = 0;
    Sample& command = commands.emplace_back(name);
    command.label =
        to_label({name.label, name.label + " /opt/main.py", user.label, service.label, "systemd"});
    command.figures[kPid] = 1000 + i;
  }
  poll.commands = keep_leaders(std::move(commands), poll.elapsed_cs);
}

/// On a stock host, the names that lead have the PID of their busiest process, and two of them are scripts.
inline void add_stock_commands(PollRecord& poll) {
  poll.commands.clear();
  for (std::size_t i = 0; i < poll.names.size(); i += 6) {
    Sample& name = i == 60 || i == 120 ? poll.commands.emplace_back(poll.names[i]) : poll.names[i];
    if (&name != &poll.names[i]) name.label = to_label({name.label, name.label + " /opt/main.py"});
    name.figures[kPid] = 1000 + i;
  }
}

/// What every agent gives of the host: a noisy load, and three file systems of which one is in use.
inline void add_load_and_disks(PollRecord& poll, std::mt19937_64& random) {
  const auto below = [&](std::uint64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  poll.load = {below(300), 1000 + below(2000), 200 + below(500), below(200), below(20)};
  const std::int64_t used_kib = 40'000'000 + poll.time % 86'400 * 20 + 4 * below(1000);
  poll.file_systems = {
      {"/", 20'000'000, 7'000'000 + poll.time / 3600 % 24 * 400, 3500, {}, {}, 10},
      {"/boot", 500'000, 100'000, 2000, {}, {}, 10},
      {"/var", 100'000'000, used_kib, used_kib / 10'000, {}, 2'900'000 + 10'000 * below(20), 10}};
}

}  // namespace hostwalk::bench::made_up

#pragma once

#include "poller/cli/control_socket.hpp"
#include "poller/config/targets.hpp"
#include "storage/write/write_queue.hpp"

/// What changes a history, apart from polls. There is only one writer, so a command hands its change to the
/// running poller, or takes the poller's lock if none runs.
namespace hostwalk::cli {

/// Returns its id.
std::int64_t add_silence(const std::string& database, const Silence& silence);
void end_silence(const std::string& database, std::int64_t id);
void forget_host(const std::string& database, const std::string& name);

/// The poller's side of those three.
std::string carry_out_in_queue(storage::WriteQueue& queue, const Words& request, const std::stop_token& stop);

/// The change that renames the hosts that have `was`, and with `retires` retires those that are not listed.
std::function<void(storage::Connection&)> follow_host_list(std::span<const config::Target> targets,
                                                           bool retires);

}  // namespace hostwalk::cli

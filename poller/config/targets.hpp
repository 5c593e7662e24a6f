#pragma once

#include "model/poll_record.hpp"
#include "poller/config/host_list.hpp"
#include "poller/config/settings.hpp"

namespace hostwalk::config {

inline constexpr std::size_t kLargestHostListMib = 64;

/// A host to poll, checked and complete.
struct Target {
  HostLabel label;
  std::string host;
  std::uint16_t port = 161;
  snmp::Credentials credentials;
  std::string former_name;  ///< from the key `was`
};

/// For a host without credentials of its own: `options`, then the environment, then `[auth.default]`.
Auth default_auth(const Settings& settings, const Auth& options);

/// A host's own keys come first; then its `auth` table, or without one `options`, the environment and
/// `[auth.default]`. A host that is listed twice alike is polled once. Throws a UsageError with the entry's
/// place.
std::vector<Target> make_targets(std::span<const HostEntry> entries, const Settings& settings,
                                 const Auth& options);

}  // namespace hostwalk::config

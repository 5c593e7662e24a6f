#pragma once

#include <cstddef>
#include <string_view>

namespace hostwalk::config {

/// One of several pollers that split a host list by rendezvous hashing: each host goes to the poller that
/// scores highest for its name, so one more poller takes its share from all the others and nothing else
/// moves.
class Shard {
 public:
  /// "K/N", with K from 1. Throws a UsageError.
  explicit Shard(std::string_view written);

  bool has(std::string_view host) const;

 private:
  std::size_t number_ = 0;
  std::size_t count_ = 0;
};

}  // namespace hostwalk::config

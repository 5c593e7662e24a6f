#include "poller/config/shard.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::config {

Shard::Shard(std::string_view written) {
  constexpr std::size_t kMostShards = 1000;
  if (const std::size_t slash = written.find('/'); slash != std::string_view::npos) {
    number_ = parse_number<std::size_t>(written.substr(0, slash)).value_or(0);
    count_ = parse_number<std::size_t>(written.substr(slash + 1)).value_or(0);
  }
  if (number_ < 1 || number_ > count_ || count_ > kMostShards)
    throw UsageError("--shard: '{}' is not K/N with 1 <= K <= N <= {}", written, kMostShards);
}

bool Shard::has(std::string_view host) const {
  const auto score = [&](std::size_t shard) {
    return std::pair(stable_hash(fmt::format("{}/{}", shard, host)), shard);
  };
  const auto ours = score(number_);
  for (std::size_t other = 1; other <= count_; ++other) {
    if (score(other) > ours) return false;
  }
  return true;
}

}  // namespace hostwalk::config

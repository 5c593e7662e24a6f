#pragma once

#include <string>
#include <unordered_map>

namespace hostwalk {

/// Remembers what was worked out for each text. Texts may come from hosts and never repeat, so it starts
/// afresh when it has many. For one thread.
template <typename Value>
class Memo {
 public:
  /// The reference lasts until the next call.
  template <typename WorkOut>
  const Value& get(const std::string& text, WorkOut work_out) {
    constexpr std::size_t kMostTexts = 50'000;
    if (const auto found = known_.find(text); found != known_.end()) return found->second;
    if (known_.size() == kMostTexts) known_.clear();
    return known_[text] = work_out();
  }

 private:
  std::unordered_map<std::string, Value> known_;
};

}  // namespace hostwalk

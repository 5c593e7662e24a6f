#pragma once

#include <algorithm>
#include <memory>
#include <set>

namespace hostwalk::agent {

/// Keeps one copy of values that are equal, so that a thousand workers of one server take the room of one,
/// and so that such values can be compared by their address.
template <typename T>
class SharedValues {
 public:
  std::shared_ptr<const T> share(T value) {
    if (const auto found = values_.find(value); found != values_.end()) return *found;
    if (values_.size() >= sweep_at_) {
      std::erase_if(values_, [](const auto& each) { return each.use_count() == 1; });
      sweep_at_ = std::max(kFewest, 2 * values_.size());
    }
    return *values_.insert(std::make_shared<const T>(std::move(value))).first;
  }

 private:
  static constexpr std::size_t kFewest = 256;

  struct ByValue {
    using is_transparent = void;
    using Shared = std::shared_ptr<const T>;
    bool operator()(const Shared& a, const Shared& b) const { return *a < *b; }
    bool operator()(const Shared& a, const T& b) const { return *a < b; }
    bool operator()(const T& a, const Shared& b) const { return a < *b; }
  };

  std::set<std::shared_ptr<const T>, ByValue> values_;
  std::size_t sweep_at_ = kFewest;
};

}  // namespace hostwalk::agent

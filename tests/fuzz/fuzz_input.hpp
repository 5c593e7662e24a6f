#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hostwalk::test {

/// A fuzzer's input as a series of choices, which are zero once it is used up.
class FuzzInput {
 public:
  explicit FuzzInput(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  template <typename Number>
  Number number() {
    std::uint64_t value = 0;
    for (std::size_t taken = 0; taken < sizeof(Number) && !rest_.empty(); ++taken, rest_ = rest_.subspan(1))
      value = value << 8 | rest_.front();
    return static_cast<Number>(value);
  }
  bool flag() { return number<std::uint8_t>() % 2 == 1; }
  std::size_t below(std::size_t end) { return number<std::uint16_t>() % end; }
  std::vector<std::uint8_t> rest() const { return {rest_.begin(), rest_.end()}; }

 private:
  std::span<const std::uint8_t> rest_;
};

}  // namespace hostwalk::test

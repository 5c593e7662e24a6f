#pragma once

#include <gtest/gtest.h>

#include "common/error.hpp"
#include "common/text.hpp"

#define EXPECT_CONTAINS(text, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(part), std::string(text))
#define EXPECT_LACKS(text, part) \
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, std::string(part), std::string(text))

namespace hostwalk::test {

/// The message of the `Thrown` that `work` throws.
template <typename Thrown = UsageError, typename Work>
std::string message_of(const Work& work) {
  try {
    work();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace hostwalk::test

#pragma once

#include <string_view>

namespace hostwalk {

/// Throws a UsageError if the TOML `text` has a key with too many parts, or too many tables or values. The
/// parser has no such limits: a deep key overflows its stack, and each table takes hundreds of bytes.
void check_toml_limits(std::string_view text, std::string_view path);

}  // namespace hostwalk

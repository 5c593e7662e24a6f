#pragma once

#include <span>
#include <string_view>

namespace hostwalk::web {

struct Asset {
  std::string_view path, type, bytes;
};

/// The files of page/ and the chart library, which cmake/Embed.cmake compiles in.
std::span<const Asset> assets();

}  // namespace hostwalk::web

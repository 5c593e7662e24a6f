#include "mibs/oid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hostwalk {

Oid child(OidView parent, OidView suffix) {
  Oid name(parent.size() + suffix.size());
  std::ranges::copy(suffix, std::ranges::copy(parent, name.begin()).out);
  return name;
}

std::string dotted(OidView name) { return fmt::to_string(fmt::join(name, ".")); }

void append_string_index(Oid& name, std::string_view text) {
  name.reserve(name.size() + 1 + text.size());
  name.push_back(text.size());
  for (const char byte : text) name.push_back(static_cast<unsigned char>(byte));
}

Oid string_index(std::string_view text) {
  Oid index;
  append_string_index(index, text);
  return index;
}

std::string string_from_index(OidView index) {
  std::string text;
  for (std::size_t i = 1; i < index.size(); ++i) text += static_cast<char>(index[i]);
  return text;
}

}  // namespace hostwalk

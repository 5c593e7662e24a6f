#include "common/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <map>
#include <memory>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk {
namespace {

/// The converter from `encoding` to UTF-8, or null. Opening one loads a module, so each thread keeps its own.
iconv_t converter_from(const std::string& encoding) {
  // iconv takes an empty name for the locale's encoding, and what follows a slash for options.
  if (encoding.empty() || contains(encoding, "/")) return nullptr;
  thread_local std::map<std::string, std::shared_ptr<void>> converters;
  std::shared_ptr<void>& converter = converters[encoding];
  if (!converter) {
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) != -1) converter.reset(opened, iconv_close);
  }
  return converter.get();
}

std::string convert(std::string_view bytes, const char* encoding, std::string_view path) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw UsageError("{}: this system cannot read {}", path, encoding);
  std::string text(bytes.size() * 3, '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv() does not write to it
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left > 0) {
    throw UsageError("{}:{}: not UTF-8, UTF-16 or Windows-1252 text", path,
                     std::ranges::count(text, '\n') + 1);
  }
  return text;
}

std::string as_utf8(std::string_view bytes, std::string_view path) {
  const bool second_is_nul = bytes.size() >= 2 && bytes[0] != '\0' && bytes[1] == '\0';
  const bool first_is_nul = bytes.size() >= 2 && bytes[0] == '\0' && bytes[1] != '\0';
  if (bytes.starts_with("\xFF\xFE") || second_is_nul) return convert(bytes, "UTF-16LE", path);
  if (bytes.starts_with("\xFE\xFF") || first_is_nul) return convert(bytes, "UTF-16BE", path);
  return is_utf8(bytes) ? std::string(bytes) : convert(bytes, "WINDOWS-1252", path);
}

}  // namespace

bool is_known_encoding(const std::string& encoding) { return converter_from(encoding) != nullptr; }

std::optional<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding) {
  iconv_t converter = converter_from(encoding);
  if (converter == nullptr) return std::nullopt;
  iconv(converter, nullptr, nullptr, nullptr, nullptr);
  std::string text;
  std::array<char, 4096> buffer;
  char* in = const_cast<char*>(bytes.data());  // iconv() does not write to it
  std::size_t in_left = bytes.size();
  // The last round has no input: cp1255 and cp1258 hold a letter back until then, in case an accent follows.
  for (bool last = false; !last;) {
    last = in_left == 0;
    char* out = buffer.data();
    std::size_t out_left = buffer.size();
    if (iconv(converter, last ? nullptr : &in, &in_left, &out, &out_left) == SIZE_MAX && errno != E2BIG)
      return std::nullopt;
    text.append(buffer.data(), out);
  }
  return text;
}

std::string decode_text_file(std::string_view bytes, std::string_view path) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw UsageError("{}: this is a workbook or an archive; save it as CSV or plain text", path);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string decoded = as_utf8(bytes, path);
  std::string text;
  text.reserve(decoded.size());
  for (std::string_view rest = decoded; !rest.empty();) {
    // Files that were joined with cat have a mark at the start of each.
    if (rest.starts_with(kByteOrderMark) && (text.empty() || text.back() == '\n')) {
      rest.remove_prefix(kByteOrderMark.size());
    } else if (rest.front() == '\r') {
      const std::size_t returns = std::min(rest.find_first_not_of('\r'), rest.size());
      rest.remove_prefix(returns);
      if (!rest.starts_with('\n')) text.append(returns, '\n');
    } else if (rest.front() == '\0') {
      throw UsageError("{}:{}: not a text file (it has a NUL byte)", path,
                       std::ranges::count(text, '\n') + 1);
    } else {
      if (rest != "\x1A") text += rest.front();  // DOS ends a file with Ctrl-Z
      rest.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace hostwalk

#include "common/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk {
namespace {

/// A line of UTF-8 stays as it is, and any other is Windows-1252. So one stray byte changes no other line.
std::string lines_as_utf8(std::string_view bytes, std::string_view path) {
  static const std::string windows = "WINDOWS-1252";
  constexpr std::size_t kLongestConvertedLine = 1 << 20;
  std::string text;
  text.reserve(3 * bytes.size());  // the most that it can take; what is never written takes no memory
  for (std::size_t number = 1; !bytes.empty(); ++number) {
    const auto end =
        std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; }) - bytes.begin();
    const std::string_view line = bytes.substr(0, end + (bytes.substr(end, 2) == "\r\n" ? 2 : 1));
    bytes.remove_prefix(line.size());
    if (is_utf8(line)) {
      text += line;
      continue;
    }
    const auto converted =
        line.size() <= kLongestConvertedLine ? convert_to_utf8(line, windows) : std::nullopt;
    if (!converted) throw UsageError("{}:{}: not UTF-8, UTF-16 or Windows-1252 text", path, number);
    // to_utf8() writes the invalid bytes in ASCII, so anything else that it leaves is UTF-8. It is slow, and
    // only needed where two such bytes stand together.
    const auto is_beyond_ascii = [](char c) { return (c & 0x80) != 0; };
    const auto are_beyond_ascii = [&](char a, char b) { return is_beyond_ascii(a) && is_beyond_ascii(b); };
    if (std::ranges::adjacent_find(line, are_beyond_ascii) != line.end() &&
        std::ranges::any_of(to_utf8(line), is_beyond_ascii))
      throw UsageError("{}:{}: this line mixes UTF-8 with another encoding; save the file as UTF-8", path,
                       number);
    text += *converted;
  }
  return text;
}

std::string as_utf8(std::string_view bytes, std::string_view path) {
  const bool is_little = bytes.starts_with("\xFF\xFE") || bytes.substr(0, 2).find('\0') == 1;
  const bool is_big =
      bytes.starts_with("\xFE\xFF") || (bytes.size() >= 2 && bytes[0] == '\0' && bytes[1] != '\0');
  if (!is_little && !is_big) return is_utf8(bytes) ? std::string(bytes) : lines_as_utf8(bytes, path);
  auto text = convert_to_utf8(bytes, is_little ? "UTF-16LE" : "UTF-16BE");
  if (!text) throw UsageError("{}: not UTF-8, UTF-16 or Windows-1252 text", path);
  return std::move(*text);
}

/// Makes every line end a "\n", and removes byte order marks and the Ctrl-Z with which DOS ends a file.
void tidy_lines(std::string& text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.ends_with('\x1A')) text.pop_back();
  if (!contains(text, "\r") && !contains(text, kByteOrderMark)) return;
  char* out = text.data();
  for (std::string_view rest = text; !rest.empty();) {
    // Files that were joined with cat have a mark at the start of each.
    if ((out == text.data() || out[-1] == '\n') && rest.starts_with(kByteOrderMark)) {
      rest.remove_prefix(kByteOrderMark.size());
    } else if (rest.front() == '\r') {
      const std::size_t returns = std::min(rest.find_first_not_of('\r'), rest.size());
      rest.remove_prefix(returns);
      if (!rest.starts_with('\n')) out = std::fill_n(out, returns, '\n');
    } else {
      *out++ = rest.front();
      rest.remove_prefix(1);
    }
  }
  text.resize(out - text.data());
}

}  // namespace

std::optional<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding) {
  // iconv takes an empty name for the locale's encoding, and what follows a slash for options.
  if (encoding.empty() || contains(encoding, "/")) return std::nullopt;
  // Opening a converter loads a module, so each thread keeps its own.
  thread_local std::map<std::string, std::shared_ptr<void>> converters;
  std::shared_ptr<void>& converter = converters[encoding];
  if (!converter) {
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
    converter.reset(opened, iconv_close);
  }
  std::string text(bytes.size() * (encoding.starts_with("UTF-16") ? 3 : 8) / 2, '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv() does not write to it
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  iconv(converter.get(), nullptr, nullptr, &out, &out_left);  // gives up a letter that waits for an accent
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

std::string from_code_page(std::string_view sent, const std::string& encoding) {
  const auto converted = encoding.empty() ? std::nullopt : convert_to_utf8(sent, encoding);
  return converted ? *converted : std::string(sent);
}

std::string decode_text_file(std::string_view bytes, std::string_view path) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw UsageError("{}: this is a workbook or an archive; save it as CSV or plain text", path);
  }
  std::string text = as_utf8(bytes, path);
  tidy_lines(text);
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    throw UsageError("{}:{}: not a text file (it has a NUL byte)", path,
                     std::ranges::count(std::string_view(text).substr(0, nul), '\n') + 1);
  }
  return text;
}

}  // namespace hostwalk

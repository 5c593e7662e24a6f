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

/// Appends `bytes` to `text` as UTF-8. Returns false, having appended what it could, if they are not valid.
bool append_as_utf8(std::string& text, std::string_view bytes, iconv_t converter) {
  if (converter == nullptr) return false;
  iconv(converter, nullptr, nullptr, nullptr, nullptr);
  std::array<char, 4096> buffer;
  char* in = const_cast<char*>(bytes.data());  // iconv() does not write to it
  std::size_t in_left = bytes.size();
  // The last round has no input: cp1255 and cp1258 hold a letter back until then, in case an accent follows.
  for (bool last = false; !last;) {
    last = in_left == 0;
    char* out = buffer.data();
    std::size_t out_left = buffer.size();
    // iconv() converts far ahead before it finds that the output is full, so it gets little at a time.
    std::size_t portion = std::min(in_left, buffer.size() / 4);
    const std::size_t after = in_left - portion;
    const bool stopped = iconv(converter, last ? nullptr : &in, &portion, &out, &out_left) == SIZE_MAX;
    const bool invalid = stopped && errno != E2BIG && (errno != EINVAL || after == 0);
    in_left = portion + after;
    text.append(buffer.data(), out);
    if (invalid) return false;
  }
  return true;
}

/// As append_as_utf8(), for a file in one of the encodings that decode_text_file() takes.
bool append_file_as_utf8(std::string& text, std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.substr(0, 2).find('\0') == 1)
    return append_as_utf8(text, bytes, converter_from("UTF-16LE"));
  if (bytes.starts_with("\xFE\xFF") || (bytes.size() >= 2 && bytes[0] == '\0' && bytes[1] != '\0'))
    return append_as_utf8(text, bytes, converter_from("UTF-16BE"));
  if (is_utf8(bytes)) {
    text += bytes;
    return true;
  }
  // One stray byte must not change how the rest of a UTF-8 file is read. So each line and each comment that
  // has UTF-8 in it is kept as it is, and only what lies between those is read as Windows-1252.
  iconv_t windows = converter_from("WINDOWS-1252");
  const auto* unconverted = bytes.begin();
  for (const auto* start = bytes.begin(); start != bytes.end();) {
    const auto* const end =
        std::find_if(start + 1, bytes.end(), [](char c) { return c == '\n' || c == '\r' || c == '#'; });
    if (is_utf8({start, end}) && std::any_of(start, end, [](char c) { return (c & 0x80) != 0; })) {
      if (!append_as_utf8(text, {unconverted, start}, windows)) return false;
      text.append(start, end);
      unconverted = end;
    }
    start = end;
  }
  return append_as_utf8(text, {unconverted, bytes.end()}, windows);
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

bool is_known_encoding(const std::string& encoding) { return converter_from(encoding) != nullptr; }

std::optional<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding) {
  std::string text;
  if (!append_as_utf8(text, bytes, converter_from(encoding))) return std::nullopt;
  return text;
}

std::string decode_text_file(std::string_view bytes, std::string_view path) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw UsageError("{}: this is a workbook or an archive; save it as CSV or plain text", path);
  }
  std::string text;
  text.reserve(bytes.size() * 3);  // the most that it can take; what is never written takes no memory
  const bool is_valid = append_file_as_utf8(text, bytes);
  tidy_lines(text);
  const std::string_view good = std::string_view(text).substr(0, text.find('\0'));
  if (is_valid && good.size() == text.size()) return text;
  throw UsageError("{}:{}: {}", path, std::ranges::count(good, '\n') + 1,
                   good.size() < text.size() ? "not a text file (it has a NUL byte)"
                                             : "not UTF-8, UTF-16 or Windows-1252 text");
}

}  // namespace hostwalk

#include "storage/format/number_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace hostwalk::storage {
namespace {

/// What each half byte stands for; "n" is null. The last one also fills up a final byte.
constexpr std::array<std::string_view, 16> kSymbols{"0", "1", "2", "3", "4", "5", "6", "7",
                                                    "8", "9", ",", "[", "]", "n", "-", "],["};

struct Expansion {
  std::array<char, 7> text{};
  std::uint8_t length = 0;
};

constexpr std::array<Expansion, 256> kExpansions = [] {
  std::array<Expansion, 256> table;
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (const std::string_view symbol : {kSymbols[byte / 16], kSymbols[byte % 16]}) {
      for (const char c : symbol) table[byte].text[table[byte].length++] = c;
    }
  }
  return table;
}();

/// ListWriter holds each half byte as the character '0' plus its value, so that digits need no conversion.
constexpr char held(std::string_view symbol) {
  return static_cast<char>('0' + (std::ranges::find(kSymbols, symbol) - kSymbols.begin()));
}
constexpr char kComma = held(","), kBegin = held("["), kEnd = held("]"), kNull = held("n"),
               kMinus = held("-"), kNextList = held("],[");

}  // namespace

std::string sql_json_of(std::string_view blob) {
  std::string sql = fmt::format("rtrim(hex({}), 'F')", blob);
  for (std::size_t code = 10; code < kSymbols.size(); ++code)
    sql =
        fmt::format("replace({}, '{:X}', '{}')", sql, code, kSymbols[code] == "n" ? "null" : kSymbols[code]);
  return sql;
}

void ListWriter::separate() {
  if (!codes_.empty() && codes_.back() != kBegin && codes_.back() != kNextList) codes_ += kComma;
}

void ListWriter::begin_list() {
  if (!codes_.empty() && codes_.back() == kEnd) {
    codes_.back() = kNextList;
    return;
  }
  separate();
  codes_ += kBegin;
}

void ListWriter::end_list() {
  while (codes_.back() == kNull || codes_.back() == kComma) codes_.pop_back();
  codes_ += kEnd;
}

void ListWriter::add(OptionalInt number) {
  separate();
  if (!number) {
    codes_ += kNull;
    return;
  }
  const fmt::format_int digits(*number);
  for (const char digit : std::string_view(digits.data(), digits.size()))
    codes_ += digit == '-' ? kMinus : digit;
}

std::string ListWriter::bytes() const {
  const auto code_at = [&](std::size_t at) { return (at < codes_.size() ? codes_[at] : kNextList) - '0'; };
  std::string packed((codes_.size() + 1) / 2, '\0');
  for (std::size_t i = 0; i < packed.size(); ++i)
    packed[i] = static_cast<char>(code_at(2 * i) * 16 + code_at(2 * i + 1));
  return packed;
}

ListReader::ListReader(std::string_view bytes) : text_(new char[6 * bytes.size() + sizeof(Expansion)]) {
  char* end = text_.get();
  for (const char byte : bytes) {
    const Expansion& expansion = kExpansions[static_cast<unsigned char>(byte)];
    std::memcpy(end, &expansion, sizeof(expansion));  // a fixed size is much faster than the exact one
    end += expansion.length;
  }
  *end = '\0';
  next_ = text_.get();
  end_ = end;
}

}  // namespace hostwalk::storage

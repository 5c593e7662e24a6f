#include "storage/format/number_lists.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

namespace hostwalk::storage {
namespace {

/// What each half byte stands for; "n" is null. The last one also fills up a final byte.
constexpr std::array<std::string_view, 16> kSymbols{"0", "1", "2", "3", "4", "5", "6", "7",
                                                    "8", "9", ",", "[", "]", "n", "-", "],["};
constexpr int kNextList = 15;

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

int code_of(char symbol) {
  switch (symbol) {
    case ',': return 10;
    case '[': return 11;
    case ']': return 12;
    case 'n': return 13;
    case '-': return 14;
    default: return symbol - '0';
  }
}

}  // namespace

std::string sql_json_of(std::string_view blob) {
  std::string sql = fmt::format("rtrim(hex({}), 'F')", blob);
  for (std::size_t code = 10; code < kSymbols.size(); ++code)
    sql =
        fmt::format("replace({}, '{:X}', '{}')", sql, code, kSymbols[code] == "n" ? "null" : kSymbols[code]);
  return sql;
}

void ListWriter::separate() {
  if (!text_.empty() && text_.back() != '[') text_ += ',';
}

void ListWriter::begin_list() {
  separate();
  text_ += '[';
}

void ListWriter::end_list() {
  while (text_.back() == 'n' || text_.back() == ',') text_.pop_back();
  text_ += ']';
}

void ListWriter::add(OptionalInt number) {
  separate();
  if (number) {
    const fmt::format_int digits(*number);
    text_.append(digits.data(), digits.size());
  } else {
    text_ += 'n';
  }
}

std::string ListWriter::bytes() const {
  std::string packed;
  packed.reserve(text_.size() / 2 + 1);
  std::size_t at = 0;
  const auto next_code = [&] {
    if (at == text_.size()) return kNextList;
    if (text_[at] != ']' || text_.compare(at, 3, kSymbols[kNextList]) != 0) return code_of(text_[at++]);
    at += 3;
    return kNextList;
  };
  while (at < text_.size()) {
    const int high = next_code();
    packed += static_cast<char>(high * 16 + next_code());
  }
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

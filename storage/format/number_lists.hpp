#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "common/optional_int.hpp"

/// Nested lists of whole numbers, such as [[7,0,1024,3],[9,null,512,1]], at two characters to a byte.
///
/// A digit is stored as itself, and the other six values of a half byte stand for the punctuation. So plain
/// SQL can turn the bytes into JSON with hex() and replace(), and the views need no extension.
namespace hostwalk::storage {

/// An SQL expression for the JSON text of `blob`.
std::string sql_json_of(std::string_view blob);

class ListWriter {
 public:
  void begin_list();
  /// Leaves out the unknown values at the list's end, so that a figure that a host lacks costs nothing.
  void end_list();
  void add(OptionalInt number);

  std::string bytes() const;

 private:
  void separate();

  std::string codes_;  ///< a character for each half byte
};

/// Reads from left to right. Past the end of a list, every value is unknown.
class ListReader {
 public:
  explicit ListReader(std::string_view bytes);
  ListReader(const ListReader&) = delete;

  /// If the next value is a list, moves into it.
  bool enter_list() {
    if (*next_ != '[') return false;
    ++next_;
    return true;
  }

  /// Skips what is left of the list that was entered last.
  void leave_list() {
    for (int depth = 1; depth > 0 && *next_ != '\0'; ++next_) {
      // Most of the text is digits and commas, which lack the bit that the brackets have.
      for (std::uint64_t eight = 0; next_ + sizeof eight <= end_; next_ += sizeof eight) {
        std::memcpy(&eight, next_, sizeof eight);
        if ((eight & 0x4040'4040'4040'4040) != 0) break;
      }
      while (*next_ != '\0' && *next_ < '[') ++next_;
      if (*next_ == '\0') break;
      depth += *next_ == '[' ? 1 : *next_ == ']' ? -1 : 0;
    }
    if (*next_ == ',') ++next_;
  }

  /// Moves past a number or a list.
  void skip() {
    if (enter_list()) {
      leave_list();
    } else {
      number();
    }
  }

  bool is_at_end() const { return *next_ == ']'; }
  bool is_at_zero() const { return *next_ == '0'; }

  [[gnu::always_inline]] OptionalInt number() {
    const char* at = next_;
    const bool is_negative = *at == '-';
    if (is_negative || *at == 'n') ++at;
    const char* const first_digit = at;
    std::uint64_t value = 0;
    for (; *at >= '0' && *at <= '9'; ++at) value = value * 10 + (*at - '0');
    next_ = *at == ',' ? at + 1 : at;
    return at != first_digit ? OptionalInt(is_negative ? -value : value) : std::nullopt;
  }

 private:
  std::unique_ptr<char[]> text_;  // NOLINT(modernize-avoid-c-arrays): a string would have to be zeroed first
  const char* next_;
  const char* end_;
};

}  // namespace hostwalk::storage

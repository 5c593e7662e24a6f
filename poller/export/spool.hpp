#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "common/file.hpp"

namespace hostwalk::exports {

/// The text of an answer on its way to a client. All but a little of it waits in a temporary file without a
/// name. So a long answer takes little memory, and a slow reader keeps neither a thread nor the database
/// waiting.
class Spool {
 public:
  Spool() = default;
  Spool(std::string text) : size_(text.size()), unwritten_bytes_(size_), unwritten_{std::move(text)} {}
  Spool(const char* text) : Spool(std::string(text)) {}

  /// The text is read back section by section, in whatever order it was added. Throws an Error if there is no
  /// room.
  void append(std::string_view text, std::size_t section = 0);

  std::size_t size() const { return size_; }

  /// Takes the next part of the text, and gives nothing at its end. Add no more after that. Throws an Error
  /// if the file cannot be read.
  std::string take();

 private:
  struct Piece {
    std::size_t section = 0, offset = 0, size = 0;
  };
  struct File;
  struct Closer {
    void operator()(File* file) const;
  };

  void write_out();

  std::size_t size_ = 0;
  std::size_t unwritten_bytes_ = 0;
  std::vector<std::string> unwritten_;  ///< the end of each section
  std::unique_ptr<File, Closer> file_;
  std::deque<Piece> pieces_;  ///< in the file
  bool is_being_read_ = false;
};

}  // namespace hostwalk::exports

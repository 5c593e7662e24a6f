#include "poller/export/spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::exports {
namespace {

constexpr std::size_t kMostInMemory = 512 << 10;
constexpr std::size_t kLargestPart = 256 << 10;
/// For all answers together, so that clients who do not read cannot fill the disk.
constexpr std::size_t kMostOnDiskGib = 4;

std::atomic<std::size_t> bytes_on_disk = 0;

}  // namespace

struct Spool::File {
  std::string folder = std::filesystem::temp_directory_path();
  Descriptor descriptor{open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
  std::size_t size = 0;

  void append(std::string_view text) {
    size += text.size();
    bytes_on_disk += text.size();
    if (bytes_on_disk > kMostOnDiskGib << 30)
      throw Error("over {} GiB of answers are waiting to be read; try again in a minute", kMostOnDiskGib);
    while (!text.empty()) {
      const ssize_t written = descriptor ? write(descriptor.get(), text.data(), text.size()) : -1;
      if (written < 0)
        throw Error("cannot keep a long answer in {}: {}; TMPDIR can name another folder", folder,
                    errno_text(errno));
      text.remove_prefix(written);
    }
  }
};

void Spool::Closer::operator()(File* file) const {
  bytes_on_disk -= file->size;
  delete file;
}

void Spool::append(std::string_view text, std::size_t section) {
  if (section >= unwritten_.size()) unwritten_.resize(section + 1);
  unwritten_[section] += text;
  size_ += text.size();
  unwritten_bytes_ += text.size();
  if (unwritten_bytes_ > kMostInMemory) write_out();
}

void Spool::write_out() {
  if (!file_) file_.reset(new File);
  for (std::size_t section = 0; section < unwritten_.size(); ++section) {
    std::string text;
    text.swap(unwritten_[section]);
    if (!text.empty()) pieces_.push_back({section, file_->size, text.size()});
    file_->append(text);
  }
  unwritten_bytes_ = 0;
}

std::string Spool::take() {
  if (!std::exchange(is_being_read_, true)) std::ranges::stable_sort(pieces_, {}, &Piece::section);
  // A section's end, which is in memory, comes after its pieces and before those of the next section.
  const std::size_t next_in_file = pieces_.empty() ? unwritten_.size() : pieces_.front().section;
  std::string text;
  for (std::size_t section = 0; section < next_in_file; ++section)
    text += std::exchange(unwritten_[section], {});
  if (!text.empty() || pieces_.empty()) return text;

  Piece& piece = pieces_.front();
  text.resize(std::min(piece.size, kLargestPart));
  if (pread(file_->descriptor.get(), text.data(), text.size(), static_cast<off_t>(piece.offset)) !=
      std::ssize(text))
    throw Error("cannot read an answer back from {}: {}", file_->folder, errno_text(errno));
  piece.offset += text.size();
  piece.size -= text.size();
  if (piece.size == 0) pieces_.pop_front();
  return text;
}

}  // namespace hostwalk::exports

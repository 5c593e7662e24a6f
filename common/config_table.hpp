#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hostwalk {

/// One table of a TOML file. Every mistake is a UsageError with file, line and cause, which never quotes a
/// value unasked, as it could be a secret.
class ConfigTable {
 public:
  static ConfigTable load(const std::string& path);

  /// Refuses any other key, and suggests the nearest.
  void allow_only(std::initializer_list<std::string_view> keys) const;

  /// Text, or a whole number as text.
  std::optional<std::string> text(std::string_view key) const;
  /// An array of texts, or one text.
  std::vector<std::string> texts(std::string_view key) const;
  /// A path; a relative one starts at the file's folder.
  std::optional<std::string> path(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<std::int64_t> number(std::string_view key, std::int64_t least, std::int64_t most) const;
  std::optional<std::chrono::milliseconds> duration(std::string_view key,
                                                    std::chrono::milliseconds least) const;

  /// `[key]`; an empty table if there is none.
  ConfigTable table(std::string_view key) const;
  /// Each `[[key]]`.
  std::vector<ConfigTable> tables(std::string_view key) const;
  std::vector<std::string> keys() const;

  /// "FILE:LINE" of the key, or of the table if the key is not there.
  std::string where(std::string_view key = {}) const;
  const std::string& file() const;

 private:
  struct Node;
  explicit ConfigTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace hostwalk

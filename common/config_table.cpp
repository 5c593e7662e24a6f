#include "common/config_table.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>

#include "common/duration.hpp"
#include "common/encoding.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "common/toml_limits.hpp"

namespace hostwalk {

struct ConfigTable::Node {
  std::string file;
  std::shared_ptr<const toml::table> root;
  const toml::table* table;  ///< within root

  ConfigTable child(const toml::table& inner) const {
    return ConfigTable(std::make_shared<const Node>(Node{file, root, &inner}));
  }
};

ConfigTable ConfigTable::load(const std::string& path) {
  const std::string text = decode_text_file(read_user_file(path, "configuration", 4), path);
  check_toml_limits(text, path);
  try {
    const auto root = std::make_shared<const toml::table>(toml::parse(text));
    return ConfigTable(std::make_shared<const Node>(Node{path, root, root.get()}));
  } catch (const toml::parse_error& error) {
    // The parser ends with what it saw, which may be the start of a password without quotes.
    const std::string_view cause = error.description();
    throw UsageError("{}:{}: not valid TOML (text needs \"quotes\"): {}", path, error.source().begin.line,
                     cause.substr(0, cause.find(", saw")));
  }
}

void ConfigTable::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const std::string& key : this->keys()) {
    if (std::ranges::find(keys, key) == keys.end()) {
      throw UsageError("{}: unknown key '{}'; {}", where(key), key, suggest(key, keys));
    }
  }
}

std::optional<std::string> ConfigTable::text(std::string_view key) const {
  const toml::node* const value = node_->table->get(key);
  if (value == nullptr) return std::nullopt;
  if (value->is_string()) return value->as_string()->get();
  if (value->is_integer()) return std::to_string(value->as_integer()->get());
  throw UsageError("{}: '{}' must be text in quotes", where(key), key);
}

std::vector<std::string> ConfigTable::texts(std::string_view key) const {
  const toml::node* const value = node_->table->get(key);
  if (value == nullptr) return {};
  if (!value->is_array()) return {*text(key)};
  if (!value->is_homogeneous(toml::node_type::string))
    throw UsageError("{}: '{}' must be one or more texts in quotes", where(key), key);
  std::vector<std::string> found;
  for (const toml::node& element : *value->as_array()) found.push_back(element.as_string()->get());
  return found;
}

std::optional<std::string> ConfigTable::path(std::string_view key) const {
  const auto written = text(key);
  if (!written) return std::nullopt;
  if (written->empty()) throw UsageError("{}: '{}' is empty", where(key), key);
  return (std::filesystem::path(file()).parent_path() / *written).string();
}

std::optional<bool> ConfigTable::flag(std::string_view key) const {
  const toml::node* const value = node_->table->get(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) throw UsageError("{}: '{}' must be true or false", where(key), key);
  return value->as_boolean()->get();
}

std::optional<std::int64_t> ConfigTable::number(std::string_view key, std::int64_t least,
                                                std::int64_t most) const {
  const toml::node* const value = node_->table->get(key);
  if (value == nullptr) return std::nullopt;
  const auto whole =
      value->is_string() ? parse_number<std::int64_t>(*text(key)) : value->value_exact<std::int64_t>();
  if (!whole || *whole < least || *whole > most) {
    throw UsageError("{}: '{}' must be a whole number from {} to {}", where(key), key, least, most);
  }
  return whole;
}

std::optional<std::chrono::milliseconds> ConfigTable::duration(std::string_view key,
                                                               std::chrono::milliseconds least) const {
  const auto written = text(key);
  if (!written) return std::nullopt;
  return parse_duration(*written, fmt::format("{}: {}", where(key), key), least);
}

ConfigTable ConfigTable::table(std::string_view key) const {
  static const toml::table empty;
  const toml::node* const value = node_->table->get(key);
  if (value == nullptr) return node_->child(empty);
  if (!value->is_table()) throw UsageError("{0}: '{1}' must be a table, written [{1}]", where(key), key);
  return node_->child(*value->as_table());
}

std::vector<ConfigTable> ConfigTable::tables(std::string_view key) const {
  const toml::node* const value = node_->table->get(key);
  if (value == nullptr) return {};
  if (!value->is_array_of_tables()) throw UsageError("{0}: write each '{1}' as [[{1}]]", where(key), key);
  std::vector<ConfigTable> found;
  for (const toml::node& element : *value->as_array()) found.push_back(node_->child(*element.as_table()));
  return found;
}

std::vector<std::string> ConfigTable::keys() const {
  std::vector<std::string> found;
  for (const auto& entry : *node_->table) found.emplace_back(entry.first.str());
  return found;
}

std::string ConfigTable::where(std::string_view key) const {
  const toml::node* const value = node_->table->get(key);
  return fmt::format("{}:{}", file(), (value != nullptr ? value : node_->table)->source().begin.line);
}

const std::string& ConfigTable::file() const { return node_->file; }

}  // namespace hostwalk

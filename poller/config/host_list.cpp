#include "poller/config/host_list.hpp"

#include "common/encoding.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "poller/config/csv.hpp"
#include "poller/config/host_table.hpp"
#include "poller/config/inventory.hpp"

namespace hostwalk::config {
namespace {

/// Whether the line can only be from an Ansible inventory in INI or YAML.
bool is_ansible_line(std::string_view line) {
  line = trim_blanks(line.substr(0, line.find('#')));
  const bool in_brackets = line.starts_with('[') && line.ends_with(']');
  const bool is_section =
      in_brackets && (!contains(line, ":") || line.ends_with(":vars]") || line.ends_with(":children]"));
  const std::string_view first_word = line.substr(0, line.find_first_of(" \t"));
  const bool is_range = !line.starts_with('[') && contains(first_word, "[") && contains(first_word, ":") &&
                        contains(first_word, "]");
  return is_section || is_range || contains(line, " ansible_") || contains(line, "\tansible_") ||
         first_word == "all:" || first_word == "hosts:" || first_word == "children:" ||
         first_word == "plugin:";
}

/// For a list that cannot be read: if it is an Ansible inventory, says so, which helps more than the first
/// mistake.
void refuse_ansible_source(LineReader reader) {
  constexpr std::size_t kLinesToLookAt = 10'000;
  for (; reader.line <= kLinesToLookAt && reader.find_content(); reader.skip_line()) {
    if (!is_ansible_line(reader.peek())) continue;
    throw UsageError(
        "{}: this looks like an Ansible inventory; run `ansible-inventory -i {} --list > hosts.json`, and "
        "give that file",
        reader.where(), reader.path == "stdin" ? "FILE" : reader.path);
  }
}

}  // namespace

std::vector<HostEntry> parse_host_list(std::string_view bytes, std::string_view path) {
  const std::string text = decode_text_file(bytes, path);
  if (auto entries = read_inventory(text, path)) return std::move(*entries);
  const LineReader reader{path, text};
  if (auto entries = read_host_table(reader)) return std::move(*entries);
  try {
    return read_host_lines(reader);
  } catch (const UsageError&) {
    refuse_ansible_source(reader);
    throw;
  }
}

}  // namespace hostwalk::config

#include "model/attribution.hpp"

#include "common/report.hpp"

namespace hostwalk {

std::string to_label(const Attribution& attribution) {
  const auto& [name, command, user, service, parents] = attribution;
  return json_texts({name, command, user, service, parents});
}

Attribution attribution_from(std::string_view label) {
  std::vector<std::string> parts = parse_json_texts(label);
  parts.resize(5);
  return {parts[0], parts[1], parts[2], parts[3], parts[4]};
}

std::string parents_of_child(const Attribution& parent, bool init_started_parent) {
  constexpr std::size_t kLongestChain = 250;
  const std::string link = " > ";
  if (init_started_parent || parent.parents.empty()) return parent.command;
  if ((link + parent.parents).ends_with(link + parent.command)) return parent.parents;
  std::string chain = parent.parents + link + parent.command;

  // The first link says what began it all, and the last ones say what started this process.
  const std::size_t first_end = chain.find(link);
  const std::string gap = link + "...";
  while (chain.size() > kLongestChain) {
    const bool has_gap = chain.compare(first_end, gap.size() + link.size(), gap + link) == 0;
    const std::size_t next = chain.find(link, first_end + (has_gap ? gap.size() : 0) + 1);
    if (next == std::string::npos) break;
    chain.replace(first_end, next - first_end, gap);
  }
  return chain;
}

}  // namespace hostwalk

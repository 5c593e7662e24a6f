#include "model/measure.hpp"

#include "common/error.hpp"

namespace hostwalk {

const std::vector<Measure>& measures() {
  static const std::vector<Measure> all = [] {
    std::vector<Measure> list;
    for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
      if (i == kRead) list.push_back({"io", kRead, kWrite, "of disk I/O"});
      if (i != kPid) list.push_back({kProcessMetrics[i].name, i, {}, kProcessMetrics[i].noun});
    }
    return list;
  }();
  return all;
}

Dimension parse_dimension(std::string_view text, std::string_view what) {
  for (const Dimension dimension : {kByName, kByUser, kByService}) {
    if (text == kDimensions[dimension].name) return dimension;
  }
  throw UsageError("{}: '{}' is not name, user or service{}", what, text,
                   text == "command" ? "; `hostwalk ps` shows commands" : "");
}

}  // namespace hostwalk

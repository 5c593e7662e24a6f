// hostwalk-agent links this, and must build with Boost 1.74, which has no Boost.JSON. The library's header is
// slow to compile, so these functions have a file to themselves.
#include <nlohmann/json.hpp>

#include "common/report.hpp"
#include "common/text.hpp"

namespace hostwalk {

std::string json_text(std::string_view raw) { return nlohmann::json(to_utf8(raw)).dump(); }

std::string json_texts(const std::vector<std::string>& texts) {
  nlohmann::json array = nlohmann::json::array();
  for (const std::string& text : texts) array.push_back(to_utf8(text));
  return array.dump();
}

std::vector<std::string> parse_json_texts(std::string_view json) try {
  return nlohmann::json::parse(json).get<std::vector<std::string>>();
} catch (const nlohmann::json::exception&) {
  return {};
}

}  // namespace hostwalk

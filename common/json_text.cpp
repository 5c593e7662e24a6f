// hostwalk-agent links this, and must build with Boost 1.74, which has no Boost.JSON. The library's header is
// slow to compile, so this one function has a file to itself.
#include <nlohmann/json.hpp>

#include "common/report.hpp"
#include "common/text.hpp"

namespace hostwalk {

std::string json_text(std::string_view raw) { return nlohmann::json(to_utf8(raw)).dump(); }

}  // namespace hostwalk

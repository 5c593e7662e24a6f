// Any bytes are either hosts, or a UsageError.
#include <cstdint>
#include <cstdlib>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hostwalk;
  log::set_level(log::Level::error);
  try {
    const auto entries = config::parse_host_list({reinterpret_cast<const char*>(data), size}, "list");
    for (const config::Target& target : config::make_targets(entries, {}, {})) {
      if (target.host.empty() || target.port == 0 || target.label.name.empty() || !is_utf8(target.label.name))
        std::abort();
    }
  } catch (const UsageError& error) {
    if (!std::string_view(error.what()).starts_with("list:")) std::abort();
  }
  return 0;
}

#include "agent/linux/container_names.hpp"

#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "model/attribution.hpp"

namespace hostwalk::agent {
namespace {

std::string docker_name(const Root& var, const std::string& id) {
  const FileContent config = var.read(fmt::format("lib/docker/containers/{}/config.v2.json", id));
  const std::string name = nlohmann::json::parse(config.bytes).at("Name");
  return name.substr(name.starts_with('/') ? 1 : 0);
}

std::string podman_name(const Root& var, const std::string& id) {
  const FileContent list = var.read("lib/containers/storage/overlay-containers/containers.json");
  for (const nlohmann::json& container : nlohmann::json::parse(list.bytes)) {
    if (container.at("id") == id) return container.at("names").at(0);
  }
  return {};
}

/// kubelet gives each pod a folder for its logs, called NAMESPACE_NAME_UID.
std::string pod_name(const Root& var, const std::string& uid) {
  for (const std::string& folder : var.list("log/pods").value_or(std::vector<std::string>())) {
    if (const auto parts = split(folder, "_"); parts.size() == 3 && parts[2] == uid)
      return fmt::format("{}/{}", parts[0], parts[1]);
  }
  return {};
}

/// Empty if it cannot be read.
std::string given_name(const Root& var, const CgroupService& service) try {
  if (service.runtime == "lxc") return service.id;
  if (service.runtime == "pod") return pod_name(var, service.id);
  if (service.runtime == "docker") return docker_name(var, service.id);
  return service.runtime == "podman" ? podman_name(var, service.id) : "";
} catch (const nlohmann::json::exception&) {
  return {};
}

}  // namespace

std::string read_service_name(const Root& var, const CgroupService& service) {
  if (service.runtime.empty()) return service.id.empty() ? std::string(kNoService) : service.id;
  std::string name = given_name(var, service);
  if (name.empty()) {
    name = service.id.substr(0, service.runtime == "pod" ? 8 : 12);
    log::warn_once(
        "container names",
        fmt::format("the names of some containers or pods cannot be read under {}, so they go by their "
                    "IDs; CAP_DAC_READ_SEARCH may help",
                    var.path()));
  }
  return fmt::format("{}/{}", service.runtime, name);
}

}  // namespace hostwalk::agent

#include "agent/linux/cgroup.hpp"

#include <algorithm>
#include <array>

#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

bool is_unit(std::string_view part) { return part.ends_with(".service") || part.ends_with(".scope"); }

bool is_container_id(std::string_view text) {
  return text.size() >= 12 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// The UID in "pod<UID>", or in "kubepods-burstable-pod<UID>.slice", where systemd has '_' for '-'.
std::string pod_uid_in(std::string_view part) {
  if (part.ends_with(".slice")) part.remove_suffix(6);
  const std::size_t marker = part.starts_with("pod") ? 0 : part.rfind("-pod");
  if (marker == std::string_view::npos) return {};
  std::string uid(part.substr(part.find("pod", marker) + 3));
  std::ranges::replace(uid, '_', '-');
  return uid;
}

CgroupService container_in(std::string_view part, std::string_view part_before) {
  if (part.starts_with("lxc.payload.")) return {"lxc", std::string(part.substr(12))};
  if (part_before == "lxc") return {"lxc", std::string(part)};
  if (part.ends_with(".scope")) part.remove_suffix(6);
  if (is_container_id(part) && (part_before == "docker" || part.size() == 64))
    return {"docker", std::string(part)};
  constexpr auto kPrefixes =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"docker-", "docker"},
                                                                    {"libpod-", "podman"},
                                                                    {"cri-containerd-", "containerd"},
                                                                    {"nerdctl-", "containerd"},
                                                                    {"crio-", "crio"}});
  for (const auto& [prefix, runtime] : kPrefixes) {
    if (part.starts_with(prefix) && is_container_id(part.substr(prefix.size())))
      return {runtime, std::string(part.substr(prefix.size()))};
  }
  return {};
}

/// A pod or a container takes all that is inside it, also the units of a systemd that runs there.
CgroupService service_in(std::string_view path) {
  const auto parts = split(path, "/");
  // A cgroup outside of our own namespace has a path that leads upwards.
  const bool is_reachable = std::ranges::find(parts, "..") == parts.end();
  const auto folder_of = [&](std::size_t i) {
    if (!is_reachable || i >= parts.size()) return std::string();
    return std::string(path.substr(0, parts[i].data() + parts[i].size() - path.data()));
  };
  CgroupService found;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (std::string uid = contains(path, "kubepods") ? pod_uid_in(parts[i]) : ""; !uid.empty())
      return {"pod", std::move(uid), folder_of(i), folder_of(i + 1)};
    if (CgroupService container = container_in(parts[i], i > 0 ? parts[i - 1] : ""); !container.id.empty()) {
      container.folder = folder_of(i);
      return container;
    }
    if (is_unit(parts[i])) found = {.id = std::string(parts[i]), .folder = folder_of(i)};
  }
  if (found.id.empty() && !parts.empty() && is_reachable)
    found = {.id = std::string(path.substr(1)), .folder = std::string(path)};
  return found;
}

}  // namespace

std::string parse_unit(std::string_view cgroups) {
  std::string_view unit;
  for (const std::string_view line : split(cgroups, "\n")) {
    if (!line.starts_with("0::") && !contains(line, ":name=systemd:")) continue;
    for (const std::string_view part : split(line, "/")) {
      if (is_unit(part)) unit = part;
    }
  }
  return std::string(unit);
}

CgroupService parse_service(std::string_view cgroups) {
  CgroupService of_version_1;
  for (std::string_view line : split(cgroups, "\n")) {
    if (line.ends_with(" (deleted)")) line.remove_suffix(10);
    const std::size_t path = line.find(":/");
    if (path == std::string_view::npos || line.ends_with(":/")) continue;
    CgroupService found = service_in(line.substr(path + 1));
    if (line.starts_with("0::") && !found.id.empty()) return found;
    // Version 1 has a tree for each controller. Only systemd's says which unit it is, but any shows a
    // container.
    if (!found.runtime.empty() || (contains(line, ":name=systemd:") && of_version_1.runtime.empty()))
      of_version_1 = {found.runtime, std::move(found.id)};
  }
  return of_version_1;
}

}  // namespace hostwalk::agent

#include <fmt/format.h>
#include <sys/utsname.h>

#include "agent/snmp/catalog.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::agent {

Module system_module(const SystemTexts& texts) {
  using enum SnmpType;
  utsname kernel{};
  uname(&kernel);
  const auto started = std::chrono::steady_clock::now();

  Module module{{mib::system}};
  const auto constant = [&](SubId id, SnmpType type, Value value) {
    module.objects.push_back(
        scalar(child(mib::system, {id}), type, [value = std::move(value)](View&) { return value; }));
  };
  // As snmpd on Linux, so that managers pick the templates that fit.
  constant(1, octets,
           fmt::format("{} {} {} {} {}", kernel.sysname, kernel.nodename, kernel.release, kernel.version,
                       kernel.machine));
  constant(2, oid, Oid{1, 3, 6, 1, 4, 1, 8072, 3, 2, 10});
  module.objects.push_back(scalar(mib::sysUpTime, timeticks, [started](View&) {
    return (std::chrono::steady_clock::now() - started) / std::chrono::milliseconds(10);
  }));
  constant(4, octets, texts.contact);
  constant(5, octets, texts.name.empty() ? std::string(kernel.nodename) : texts.name);
  constant(6, octets, texts.location);
  constexpr std::int64_t kTransportAndApplications = 72;
  constant(7, integer, kTransportAndApplications);
  return module;
}

}  // namespace hostwalk::agent

#pragma once

#include <functional>
#include <map>
#include <optional>

#include "mibs/hostwalk_oids.hpp"
#include "poller/snmp/message.hpp"

/// Agents that exist only in tests, with the faults that real ones have.
namespace hostwalk::test {

// The released columns of HOSTWALK-MIB's table by name.
inline const Oid kNameCount = child(mib::hwNameEntry, {3});
inline const Oid kNameCpuTime = child(mib::hwNameEntry, {5});
inline const Oid kNameRss = child(mib::hwNameEntry, {7});
inline const Oid kNameSwap = child(mib::hwNameEntry, {9});

struct SimValue {
  SnmpType type = SnmpType::null;
  std::int64_t number = 0;
  std::string text;
  Oid oid;
};

struct SimCell {
  Oid name;
  SimValue value;
};

inline SimValue integer(std::int64_t number) {
  return {SnmpType::integer, static_cast<std::int32_t>(number)};
}
inline SimValue ticks(std::int64_t number) {
  return {SnmpType::timeticks, static_cast<std::uint32_t>(number)};
}
inline SimValue counter(std::int64_t number) {
  return {SnmpType::counter32, static_cast<std::uint32_t>(number)};
}
inline SimValue counter64(std::int64_t number) { return {SnmpType::counter64, number}; }
inline SimValue text(std::string bytes) { return {SnmpType::octets, 0, std::move(bytes)}; }
inline SimValue object_id(Oid name) { return {SnmpType::oid, 0, {}, std::move(name)}; }

class SimMib {
 public:
  virtual ~SimMib() = default;
  virtual std::optional<SimValue> get(OidView name) const = 0;
  virtual std::optional<SimCell> next(OidView name) const = 0;
};

/// Whatever a test puts in it.
class TableMib : public SimMib {
 public:
  std::optional<SimValue> get(OidView name) const override;
  std::optional<SimCell> next(OidView name) const override;

  void set(const Oid& object, SubId index, SimValue value) {
    cells[child(object, {index})] = std::move(value);
  }
  /// Removes all under `root`.
  void erase(const Oid& root);

  void set_process(SubId index, const std::string& name, std::int64_t cpu_cs, std::int64_t mem_kib);
  void erase_process(SubId index);
  void set_cpus(SubId count);
  void set_storage(SubId index, SubId type, const std::string& description, std::int64_t units,
                   std::int64_t size, std::int64_t used);

  /// Adds the scalars of HOSTWALK-MIB, for a host with 1000 KiB of which half is available.
  void add_our_agent(bool pss = false);
  /// A row of HOSTWALK-MIB's table by name. As in the agent, PSS is served only where it is the measure.
  void set_name(const std::string& name, std::int64_t count, std::int64_t cpu_cs, std::int64_t rss_kib,
                std::int64_t pss_kib = 0);

  std::map<Oid, SimValue> cells;
  /// If it gives a cell, that is the answer to a GETNEXT.
  std::function<std::optional<SimCell>(OidView)> odd_next;
};

struct SimResponse {
  snmp::ErrorStatus error = snmp::ErrorStatus::none;
  long error_index = 0;
  std::vector<SimCell> cells;
};

struct Quirks {
  std::size_t most_values = 100;  ///< a GETBULK stops here, also in mid-row
  std::size_t too_big_above = SIZE_MAX;
  std::size_t silent_above = SIZE_MAX;
  bool ignores_bulk = false;
  std::size_t general_error_above = SIZE_MAX;   ///< it blames the last name of the request
  std::optional<snmp::ErrorStatus> bulk_error;  ///< the answer to every GETBULK
  std::optional<Oid> broken;                    ///< a request that reaches anything under this gets genErr
  bool ends_with_no_such_name = false;          ///< as SNMPv1 does, but in every version
  bool names_no_culprit = false;                ///< the index of every error is 0
};

/// As RFC 3416 says, or RFC 1157 if `v1`. Nothing if the agent stays silent.
std::optional<SimResponse> respond(const SimMib& mib, const snmp::Request& request, bool v1,
                                   const Quirks& quirks);

}  // namespace hostwalk::test

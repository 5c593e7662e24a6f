#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "common/optional_int.hpp"
#include "mibs/oid.hpp"

namespace hostwalk::snmp {

enum class Operation { get, get_next, get_bulk, inform };

/// A name and its value. The views point into the Reply.
struct VarBind {
  OidView name;
  SnmpType type = SnmpType::null;
  std::uint64_t number = 0;
  std::string_view text;
  OidView oid;

  /// Any kind of number. Agents mix up the 32-bit types and overflow the signed one, so all of those are read
  /// as unsigned.
  OptionalInt optional_int() const {
    switch (type) {
      case SnmpType::integer:
      case SnmpType::counter32:
      case SnmpType::gauge32:
      case SnmpType::timeticks: return static_cast<std::uint32_t>(number);
      // No real counter is larger, and sums of these cannot overflow.
      case SnmpType::counter64: return number >> 44 == 0 ? OptionalInt(number) : std::nullopt;
      default: return std::nullopt;
    }
  }
};

struct Request {
  Operation operation = Operation::get;
  std::vector<OidView> names;
  std::size_t scalars = 0;  ///< GETBULK's non-repeaters
  std::size_t repetitions = 0;
  std::vector<VarBind> values;  ///< of an INFORM, in place of names: time ticks, OIDs and text
};

enum class ErrorStatus : long {
  none = 0,
  too_big = 1,
  no_such_name = 2,
  general = 5,

  authorization = 16
};

struct Reply {
  bool is_report = false;  ///< SNMPv3's way of refusing
  ErrorStatus error = ErrorStatus::none;
  long error_index = 0;
  std::vector<VarBind> values;
  std::shared_ptr<const void> storage;
};

}  // namespace hostwalk::snmp

#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

namespace hostwalk {

/// The same type as Net-SNMP's `oid`, so that OIDs cross the border without a copy.
using SubId = unsigned long;
using Oid = std::vector<SubId>;
using OidView = std::span<const SubId>;

/// The BER tags of the SNMP types.
enum class SnmpType : unsigned char {
  integer = 0x02,
  octets = 0x04,
  null = 0x05,
  oid = 0x06,
  counter32 = 0x41,
  gauge32 = 0x42,
  timeticks = 0x43,
  counter64 = 0x46,
  no_such_object = 0x80,

  end_of_mib_view = 0x82,
};

Oid child(OidView parent, OidView suffix);
inline Oid child(OidView parent, std::initializer_list<SubId> suffix) {
  return child(parent, OidView(suffix.begin(), suffix.size()));
}

inline bool starts_with(OidView name, OidView prefix) {
  return name.size() >= prefix.size() && std::equal(prefix.begin(), prefix.end(), name.begin());
}

/// In the order of a walk.
inline bool precedes(OidView a, OidView b) {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
}

/// "1.3.6.1"
std::string dotted(OidView name);

/// A table index that is a string: its length, then its bytes.
Oid string_index(std::string_view text);
void append_string_index(Oid& name, std::string_view text);
std::string string_from_index(OidView index);

}  // namespace hostwalk

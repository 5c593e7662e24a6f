#include "tests/support/sim_pdu.hpp"

#include <utility>

namespace hostwalk::test {

void turn_into_response(netsnmp_pdu& pdu, const SimResponse& response) {
  pdu.command = SNMP_MSG_RESPONSE;
  pdu.flags &= ~UCD_MSG_FLAG_EXPECT_RESPONSE;
  pdu.errstat = static_cast<long>(response.error);
  pdu.errindex = response.error_index;
  if (response.error != snmp::ErrorStatus::none) return;
  snmp_free_varbind(std::exchange(pdu.variables, nullptr));
  netsnmp_variable_list** end = &pdu.variables;
  for (const auto& [name, value] : response.cells) {
    const long number = value.number;
    const ::counter64 halves{static_cast<u_long>(number) >> 32, static_cast<std::uint32_t>(number)};
    std::pair<const void*, std::size_t> content{&number, sizeof number};
    if (value.type == SnmpType::counter64) content = {&halves, sizeof halves};
    if (value.type == SnmpType::octets) content = {value.text.data(), value.text.size()};
    if (value.type == SnmpType::oid) content = {value.oid.data(), value.oid.size() * sizeof(oid)};
    if (value.type >= SnmpType::no_such_object) content = {nullptr, 0};
    end = &snmp_varlist_add_variable(end, name.data(), name.size(), static_cast<u_char>(value.type),
                                     content.first, content.second)
               ->next_variable;
  }
}

}  // namespace hostwalk::test

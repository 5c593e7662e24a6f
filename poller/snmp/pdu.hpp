#pragma once

#include "common/netsnmp.hpp"
#include "poller/snmp/codec.hpp"

/// Net-SNMP's own structures, for the codec and the user-based security model.
namespace hostwalk::snmp {

using Pdu = std::unique_ptr<netsnmp_pdu, decltype(&snmp_free_pdu)>;

Pdu empty_pdu();
/// Without the request's names, which go to build().
Pdu request_pdu(const Request& request, std::int32_t id);
Packet build(netsnmp_pdu& pdu, std::span<const OidView> names = {});
Reply reply_from(Pdu pdu);

}  // namespace hostwalk::snmp

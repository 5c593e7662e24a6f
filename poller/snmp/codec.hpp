#pragma once

#include <optional>
#include <span>

#include "poller/snmp/credentials.hpp"
#include "poller/snmp/message.hpp"

/// Messages to and from bytes, by Net-SNMP's codec. The library is not re-entrant: call from one thread only.
namespace hostwalk::snmp {

using Packet = std::vector<unsigned char>;
/// Not const, as the library blanks an SNMPv3 digest in place to check it.
using Bytes = std::span<unsigned char>;

/// The ID that ties a reply of any version to its request.
std::optional<std::int32_t> reply_id(Bytes packet);

/// SNMPv1 and SNMPv2c. An empty packet means that the request cannot be encoded.
Packet encode(const Request& request, std::int32_t id, const Credentials& credentials);
/// Nothing, unless it is a sound response of the same version and community. Some agents leave the
/// community of a response empty, which is accepted too.
std::optional<Reply> decode(Bytes packet, const Credentials& credentials);
/// What is wrong with a packet that decode() refused, such as "has another community".
std::string_view flaw_of(Bytes packet, const Credentials& credentials);

}  // namespace hostwalk::snmp

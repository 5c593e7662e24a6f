#include "poller/snmp/codec.hpp"

#include <array>
#include <type_traits>

#include "common/log.hpp"
#include "poller/snmp/pdu.hpp"

namespace hostwalk::snmp {
namespace {

static_assert(std::is_same_v<SubId, oid>);

constexpr u_char kSequence = ASN_SEQUENCE | ASN_CONSTRUCTOR;

void start_library() {
  [[maybe_unused]] static const bool started = [] {
    // What the library has to say of a bad packet is of use only when debugging.
    isolate_netsnmp([](int /*priority*/, std::string_view line) { log::debug("Net-SNMP: {}", line); });
    netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_REVERSE_ENCODE, 1);
    return true;
  }();
}

long version_number(Version version) { return version == Version::v1 ? SNMP_VERSION_1 : SNMP_VERSION_2c; }

VarBind view_of(const netsnmp_variable_list& variable) {
  VarBind value{{variable.name, variable.name_length}, static_cast<SnmpType>(variable.type)};
  switch (variable.type) {
    case ASN_INTEGER:
    case ASN_COUNTER:
    case ASN_GAUGE:
    case ASN_TIMETICKS: value.number = *variable.val.integer; break;
    case ASN_COUNTER64:
      value.number = std::uint64_t{variable.val.counter64->high} << 32 | variable.val.counter64->low;
      break;
    case ASN_OCTET_STR:
      value.text = {reinterpret_cast<const char*>(variable.val.string), variable.val_len};
      break;
    case ASN_OBJECT_ID: value.oid = {variable.val.objid, variable.val_len / sizeof(oid)}; break;
    default: break;
  }
  return value;
}

}  // namespace

Pdu empty_pdu() {
  start_library();
  return {SNMP_MALLOC_TYPEDEF(netsnmp_pdu), snmp_free_pdu};
}

Pdu request_pdu(const Request& request, std::int32_t id) {
  Pdu pdu = empty_pdu();
  pdu->command = request.operation == Operation::get        ? SNMP_MSG_GET
                 : request.operation == Operation::get_next ? SNMP_MSG_GETNEXT
                                                            : SNMP_MSG_GETBULK;
  pdu->reqid = pdu->msgid = id;
  if (request.operation == Operation::get_bulk) {
    pdu->errstat = static_cast<long>(request.scalars);
    pdu->errindex = static_cast<long>(request.repetitions);
  }
  for (const OidView name : request.names) snmp_add_null_var(pdu.get(), name.data(), name.size());
  return pdu;
}

Packet build(netsnmp_pdu& pdu) {
  // The library grows this with realloc(), and fills it from the end.
  static std::size_t size = 4096;
  static auto* buffer = static_cast<u_char*>(std::malloc(size));
  netsnmp_session session{};
  session.rcvMsgMaxSize = session.sndMsgMaxSize = 65'507;
  std::size_t length = 0;
  if (snmp_build(&buffer, &size, &length, &session, &pdu) != 0) return {};
  return {buffer + size - length, buffer + size};
}

Reply reply_from(Pdu pdu) {
  Reply reply{pdu->command == SNMP_MSG_REPORT, static_cast<ErrorStatus>(pdu->errstat), pdu->errindex};
  reply.values.reserve(100);
  for (const auto* variable = pdu->variables; variable != nullptr; variable = variable->next_variable)
    reply.values.push_back(view_of(*variable));
  reply.storage = std::move(pdu);
  return reply;
}

std::optional<std::int32_t> reply_id(Bytes packet) {
  start_library();
  std::size_t left = packet.size();
  u_char type = 0;
  long version = 0;
  u_char* at = asn_parse_sequence(packet.data(), &left, &type, kSequence, "message");
  if (at != nullptr) at = asn_parse_int(at, &left, &type, &version, sizeof version);
  if (at != nullptr && version != SNMP_VERSION_3) {
    std::size_t community_length = left;
    u_char* const community = asn_parse_header(at, &community_length, &type);
    if (community == nullptr) return std::nullopt;
    left -= community + community_length - at;
    at = community + community_length;
  }
  // The ID comes first in a PDU, and in SNMPv3's header.
  long id = 0;
  if (at != nullptr) at = asn_parse_header(at, &left, &type);
  if (at != nullptr) at = asn_parse_int(at, &left, &type, &id, sizeof id);
  return at != nullptr ? std::optional(static_cast<std::int32_t>(id)) : std::nullopt;
}

Packet encode(const Request& request, std::int32_t id, const Credentials& credentials) {
  const Pdu pdu = request_pdu(request, id);
  pdu->version = version_number(credentials.version);
  pdu->community =
      static_cast<u_char*>(netsnmp_memdup(credentials.community.data(), credentials.community.size()));
  pdu->community_len = credentials.community.size();
  return build(*pdu);
}

std::optional<Reply> decode(Bytes packet, const Credentials& credentials) {
  Pdu pdu = empty_pdu();
  std::array<u_char, COMMUNITY_MAX_LEN> community{};
  std::size_t community_length = community.size();
  std::size_t left = packet.size();
  u_char* const at =
      snmp_comstr_parse(packet.data(), &left, community.data(), &community_length, &pdu->version);
  if (at == nullptr || pdu->version != version_number(credentials.version)) return std::nullopt;
  if (std::string_view(reinterpret_cast<const char*>(community.data()), community_length) !=
      credentials.community)
    return std::nullopt;
  if (snmp_pdu_parse(pdu.get(), at, &left) != 0 || pdu->command != SNMP_MSG_RESPONSE) return std::nullopt;
  return reply_from(std::move(pdu));
}

}  // namespace hostwalk::snmp

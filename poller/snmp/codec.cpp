#include "poller/snmp/codec.hpp"

#include <array>
#include <type_traits>
#include <utility>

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

std::uint64_t joined(const counter64& halves) { return std::uint64_t{halves.high} << 32 | halves.low; }

VarBind view_of(const netsnmp_variable_list& variable) {
  VarBind value{{variable.name, variable.name_length}, static_cast<SnmpType>(variable.type)};
  switch (variable.type) {
    case ASN_INTEGER:
    case ASN_COUNTER:
    case ASN_GAUGE:
    case ASN_TIMETICKS: value.number = *variable.val.integer; break;
    case ASN_COUNTER64: value.number = joined(*variable.val.counter64); break;
    case ASN_OCTET_STR:
      value.text = {reinterpret_cast<const char*>(variable.val.string), variable.val_len};
      break;
    case ASN_OBJECT_ID: value.oid = {variable.val.objid, variable.val_len / sizeof(oid)}; break;
    default: break;
  }
  return value;
}

/// Reads a cell of a process table in a sixth of the time that the library takes. That is a name under 1.3,
/// and a text or a number from 0 to 2^31, in under 128 bytes. For anything else, or anything amiss, it
/// returns null and moves nothing on, and parse_value() decides.
u_char* parse_plain_value(u_char* at, std::size_t& left, SubId*& next_id, VarBind& value) {
  constexpr u_char kMore = 0x80;  // in a length, and in a part of an OID
  constexpr u_char kIsoOrg = 0x2B;
  if (left < 7 || at[0] != kSequence || at[1] >= kMore || at[1] + 2U > left) return nullptr;
  u_char* const end = at + 2 + at[1];
  if (at[2] != ASN_OBJECT_ID || at[3] == 0 || at[3] + 4 > at[1] || at[4] != kIsoOrg) return nullptr;
  const u_char* const field = at + 4 + at[3];
  const std::size_t length = field[1];
  if (field[-1] >= kMore || std::cmp_not_equal(length, end - field - 2)) return nullptr;
  const u_char type = field[0];
  const bool is_number =
      type == ASN_INTEGER || type == ASN_COUNTER || type == ASN_GAUGE || type == ASN_TIMETICKS;
  if (is_number ? length == 0 || length > 4 || field[2] >= kMore : type != ASN_OCTET_STR) return nullptr;

  SubId* id = next_id;
  *id++ = 1;
  *id++ = 3;
  SubId part = 0;
  for (const u_char* byte = at + 5; byte < field; ++byte) {
    part = part << 7 | (*byte & (kMore - 1U));
    if (part > MAX_SUBID) return nullptr;
    if (*byte < kMore) *id++ = std::exchange(part, 0);
  }
  value = {{std::exchange(next_id, id), id}, static_cast<SnmpType>(type)};
  if (!is_number) value.text = {reinterpret_cast<const char*>(field + 2), length};
  for (std::size_t i = 0; is_number && i < length; ++i) value.number = value.number << 8 | field[2 + i];
  left -= end - at;
  return end;
}

/// One name and value, by the library's own parsers. snmp_pdu_parse() would call the same ones, but it
/// allocates over a kilobyte for each value, which was a third of all that a poll cost. Returns where the
/// next one starts.
u_char* parse_value(u_char* at, std::size_t& left, SubId*& next_id, VarBind& value) {
  std::size_t ids = MAX_OID_LEN;
  std::size_t length = 0;
  u_char type = 0;
  u_char* field = nullptr;
  u_char* const end = snmp_parse_var_op(at, next_id, &ids, &type, &length, &field, &left);
  if (end == nullptr) return nullptr;
  value.name = {std::exchange(next_id, next_id + ids), ids};
  value.type = static_cast<SnmpType>(type);

  std::size_t field_length = end - field;
  long integer = 0;
  u_long whole = 0;
  counter64 halves{};
  switch (type) {
    case ASN_INTEGER: field = asn_parse_int(field, &field_length, &type, &integer, sizeof integer); break;
    case ASN_COUNTER:
    case ASN_GAUGE:
    case ASN_TIMETICKS:
      field = asn_parse_unsigned_int(field, &field_length, &type, &whole, sizeof whole);
      break;
    case ASN_COUNTER64:
      field = asn_parse_unsigned_int64(field, &field_length, &type, &halves, sizeof halves);
      break;
    case ASN_OCTET_STR: value.text = {reinterpret_cast<const char*>(end - length), length}; break;
    case ASN_OBJECT_ID:
      ids = MAX_OID_LEN;
      field = asn_parse_objid(field, &field_length, &type, next_id, &ids);
      if (field != nullptr) value.oid = {std::exchange(next_id, next_id + ids), ids};
      break;
    default: break;
  }
  value.number = integer | whole | joined(halves);
  return field != nullptr ? end : nullptr;
}

/// Reads the version and the community. Returns where the PDU starts, or null with the reason in `flaw`.
u_char* parse_envelope(u_char* at, std::size_t& left, const Credentials& credentials,
                       std::string_view& flaw) {
  std::array<u_char, COMMUNITY_MAX_LEN> community;
  std::size_t length = community.size();
  long version = version_number(credentials.version);
  at = snmp_comstr_parse(at, &left, community.data(), &length, &version);
  if (version != version_number(credentials.version)) {
    flaw = "has another SNMP version";
    return nullptr;
  }
  if (at != nullptr && length > 0 &&
      std::string_view(reinterpret_cast<const char*>(community.data()), length) != credentials.community) {
    flaw = "has another community";
    return nullptr;
  }
  return at;
}

}  // namespace

Pdu empty_pdu() {
  start_library();
  return {SNMP_MALLOC_TYPEDEF(netsnmp_pdu), snmp_free_pdu};
}

Pdu request_pdu(const Request& request, std::int32_t id) {
  Pdu pdu = empty_pdu();
  constexpr std::array<int, 4> kCommands{SNMP_MSG_GET, SNMP_MSG_GETNEXT, SNMP_MSG_GETBULK, SNMP_MSG_INFORM};
  pdu->command = kCommands.at(static_cast<std::size_t>(request.operation));
  for (const VarBind& value : request.values) {
    const auto number = static_cast<long>(value.number);
    std::span content = std::as_bytes(std::span<const long>(&number, 1));
    if (value.type == SnmpType::octets) content = std::as_bytes(std::span(value.text));
    if (value.type == SnmpType::oid) content = std::as_bytes(value.oid);
    snmp_pdu_add_variable(pdu.get(), value.name.data(), value.name.size(), static_cast<u_char>(value.type),
                          content.data(), content.size());
  }
  pdu->reqid = pdu->msgid = id;
  if (request.operation == Operation::get_bulk) {
    pdu->errstat = static_cast<long>(request.scalars);
    pdu->errindex = static_cast<long>(request.repetitions);
  }
  return pdu;
}

Packet build(netsnmp_pdu& pdu, std::span<const OidView> names) {
  // Lent to the PDU for this call, as the library would allocate and clear a kilobyte for each.
  static std::vector<netsnmp_variable_list> variables;
  variables.resize(std::max(variables.size(), names.size()));
  for (std::size_t i = 0; i < names.size(); ++i) {
    variables[i].next_variable = i + 1 < names.size() ? &variables[i + 1] : nullptr;
    variables[i].name = const_cast<SubId*>(names[i].data());
    variables[i].name_length = names[i].size();
    variables[i].type = ASN_NULL;
  }
  netsnmp_variable_list* const own =
      std::exchange(pdu.variables, names.empty() ? pdu.variables : variables.data());

  // The library grows this with realloc(), and fills it from the end.
  static std::size_t size = 4096;
  static auto* buffer = static_cast<u_char*>(std::malloc(size));
  netsnmp_session session{};
  session.rcvMsgMaxSize = session.sndMsgMaxSize = 65'507;
  std::size_t length = 0;
  const int result = snmp_build(&buffer, &size, &length, &session, &pdu);
  pdu.variables = own;
  if (result != 0) return {};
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
  return build(*pdu, request.names);
}

std::optional<Reply> decode(Bytes packet, const Credentials& credentials) {
  start_library();
  // One block for the OIDs and a copy of the packet. An OID has at most one part more than it has bytes.
  const std::size_t most_ids = packet.size() + MAX_OID_LEN;
  const std::shared_ptr<SubId> block(
      static_cast<SubId*>(std::malloc(most_ids * sizeof(SubId) + packet.size())), std::free);
  if (!block) throw std::bad_alloc();
  auto* const bytes = reinterpret_cast<u_char*>(block.get() + most_ids);
  std::ranges::copy(packet, bytes);

  std::size_t left = packet.size();
  std::string_view flaw;
  u_char* at = parse_envelope(bytes, left, credentials, flaw);
  if (at == nullptr) return std::nullopt;

  u_char type = 0;
  std::array<long, 3> header{};  // the ID, the error and its index
  at = asn_parse_sequence(at, &left, &type, SNMP_MSG_RESPONSE, "response");
  for (long& field : header)
    at = at != nullptr ? asn_parse_int(at, &left, &type, &field, sizeof field) : nullptr;
  if (at != nullptr) at = asn_parse_sequence(at, &left, &type, kSequence, "values");

  Reply reply{.error = static_cast<ErrorStatus>(header[1]), .error_index = header[2], .storage = block};
  reply.values.reserve(std::min<std::size_t>(left / 12, 128));
  SubId* next_id = block.get();
  while (at != nullptr && left > 0) {
    VarBind& value = reply.values.emplace_back();
    u_char* const end = parse_plain_value(at, left, next_id, value);
    at = end != nullptr ? end : parse_value(at, left, next_id, value);
  }
  return at != nullptr ? std::optional(std::move(reply)) : std::nullopt;
}

std::string_view flaw_of(Bytes packet, const Credentials& credentials) {
  std::size_t left = packet.size();
  std::string_view flaw = "is malformed";
  parse_envelope(packet.data(), left, credentials, flaw);
  return flaw;
}

}  // namespace hostwalk::snmp

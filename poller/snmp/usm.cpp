#include "poller/snmp/usm.hpp"

#include <array>
#include <cstring>
#include <map>

#include "common/error.hpp"
#include "poller/snmp/pdu.hpp"

namespace hostwalk::snmp {
namespace {

using Key = std::vector<u_char>;

void start_usm() {
  [[maybe_unused]] static const bool started = [] {
    empty_pdu();  // isolates the library first
    init_snmp("hostwalk");
    return true;
  }();
}

OidView auth_oid(const Credentials& credentials) {
  const int type = credentials.level == SecurityLevel::no_auth
                       ? NETSNMP_USMAUTH_NOAUTH
                       : usm_lookup_auth_type(credentials.auth_protocol.c_str());
  std::size_t length = 0;
  const oid* const name = sc_get_auth_oid(type, &length);
  return {name, length};
}

OidView priv_oid(const Credentials& credentials) {
  const int type = credentials.level == SecurityLevel::auth_priv
                       ? usm_lookup_priv_type(credentials.priv_protocol.c_str())
                       : USM_CREATE_USER_PRIV_NONE;
  std::size_t length = 0;
  const oid* const name = sc_get_priv_oid(type, &length);
  return {name, length};
}

/// Making a key hashes 1 MiB, so each is made once.
const Key& master_key(const Credentials& credentials, const std::string& password) {
  static std::map<std::pair<std::string, std::string>, Key> made;
  const auto [entry, is_new] = made.try_emplace({credentials.auth_protocol, password}, USM_AUTH_KU_LEN);
  if (is_new) {
    const OidView hash = auth_oid(credentials);
    std::size_t length = entry->second.size();
    const int result = generate_Ku(hash.data(), static_cast<u_int>(hash.size()),
                                   reinterpret_cast<const u_char*>(password.data()), password.size(),
                                   entry->second.data(), &length);
    entry->second.resize(result == SNMPERR_SUCCESS ? length : 0);
  }
  return entry->second;
}

bool localise(const usmUser& user, const Key& master, u_char*& key, std::size_t& length) {
  length = USM_PRIV_KU_LEN;
  key = static_cast<u_char*>(std::calloc(1, length));
  return generate_kul(user.authProtocol, static_cast<u_int>(user.authProtocolLen), user.engineID,
                      user.engineIDLen, master.data(), master.size(), key, &length) == SNMPERR_SUCCESS;
}

void replace_oid(oid*& name, std::size_t& length, OidView value) {
  std::free(name);
  name = snmp_duplicate_objid(value.data(), value.size());
  length = value.size();
}

/// The boots and the time in a message's security parameters (RFC 3414, section 2.4). The library does not
/// hand out those of an unsigned message once it has a clock for the engine.
std::optional<std::pair<unsigned, unsigned>> claimed_clock(Bytes packet) {
  u_char* at = packet.data();
  std::size_t left = packet.size();
  u_char type = 0;
  const auto enter = [&] { at = at != nullptr ? asn_parse_header(at, &left, &type) : nullptr; };
  const auto skip = [&] {
    std::size_t length = left;
    u_char* const content = at != nullptr ? asn_parse_header(at, &length, &type) : nullptr;
    if (content != nullptr) left -= content + length - at;
    at = content != nullptr ? content + length : nullptr;
  };
  enter();  // the message
  skip();   // its version
  skip();   // its header
  enter();  // the string that holds the security parameters
  enter();  // their sequence
  skip();   // the engine ID
  std::array<long, 2> clock{};
  for (long& part : clock) {
    if (at != nullptr) at = asn_parse_int(at, &left, &type, &part, sizeof part);
    if (at == nullptr || part < 0 || part >= INT32_MAX) return std::nullopt;
  }
  return std::pair(static_cast<unsigned>(clock[0]), static_cast<unsigned>(clock[1]));
}

}  // namespace

bool is_auth_protocol(const std::string& name) {
  return usm_lookup_auth_type(name.c_str()) > NETSNMP_USMAUTH_NOAUTH;
}

bool is_priv_protocol(const std::string& name) {
  return usm_lookup_priv_type(name.c_str()) > USM_CREATE_USER_PRIV_NONE;
}

/// While this lives, the library's lists hold this target's user and clock, and no other.
class Usm::Loan {
 public:
  explicit Loan(const Usm& usm) : user_(usm.user_.get()) {
    if (user_ == nullptr) return;
    const auto since = std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() -
                                                                        usm.time_read_at_);
    usm_add_user(user_);
    set_enginetime(user_->engineID, static_cast<u_int>(user_->engineIDLen), usm.boots_,
                   usm.time_ + static_cast<u_int>(since.count()), TRUE);
  }
  Loan(const Loan&) = delete;
  ~Loan() {
    if (user_ == nullptr) return;
    usm_remove_user(user_);
    user_->next = user_->prev = nullptr;
    free_enginetime(user_->engineID, user_->engineIDLen);
  }

 private:
  usmUser* user_;
};

Usm::Usm(const Credentials& credentials) : credentials_(credentials), user_(nullptr, usm_free_user) {
  start_usm();
}

Packet Usm::encode(const Request& request, std::int32_t id) {
  const Pdu pdu = request_pdu(user_ ? request : Request{}, id);
  pdu->version = SNMP_VERSION_3;
  pdu->securityModel = SNMP_SEC_MODEL_USM;
  pdu->securityLevel = static_cast<int>(user_ ? credentials_.level : SecurityLevel::no_auth);
  pdu->securityName = strdup(user_ ? credentials_.user.c_str() : "");
  pdu->securityNameLen = std::strlen(pdu->securityName);
  pdu->contextName = strdup(user_ ? credentials_.context.c_str() : "");
  pdu->contextNameLen = std::strlen(pdu->contextName);
  if (user_)
    snmpv3_clone_engineID(&pdu->securityEngineID, &pdu->securityEngineIDLen, user_->engineID,
                          user_->engineIDLen);
  const Loan loan(*this);
  return user_ ? build(*pdu, request.names) : build(*pdu);
}

std::optional<Reply> Usm::decode(Bytes packet) {
  Pdu pdu = empty_pdu();
  netsnmp_session session{};
  session.isAuthoritative = SNMP_SESS_NONAUTHORITATIVE;
  session.sndMsgMaxSize = 65'507;
  std::size_t length = packet.size();

  const Loan loan(*this);
  const bool sound = snmpv3_parse(pdu.get(), packet.data(), &length, nullptr, &session) == SNMPERR_SUCCESS;
  const Bytes engine_id(pdu->securityEngineID,
                        pdu->securityEngineID != nullptr ? pdu->securityEngineIDLen : 0);
  const bool from_our_engine =
      user_ && std::ranges::equal(engine_id, Bytes(user_->engineID, user_->engineIDLen));
  const bool is_report = pdu->command == SNMP_MSG_REPORT && pdu->version == SNMP_VERSION_3;
  const bool authentic = sound && from_our_engine && pdu->securityLevel >= SNMP_SEC_LEVEL_AUTHNOPRIV;
  if (authentic) read_clock(engine_id, true);
  if (is_report && !user_) {
    read_clock(engine_id, false);
    adopt_engine(engine_id);
  }
  // The library notes every engine that it hears of.
  if (!from_our_engine && !engine_id.empty()) free_enginetime(engine_id.data(), engine_id.size());

  if (is_report) {
    report_set_clock_ = authentic;
    unsigned_clock_ = from_our_engine && !authentic ? claimed_clock(packet) : std::nullopt;
    return reply_from(std::move(pdu));
  }
  if (!sound || !from_our_engine || pdu->command != SNMP_MSG_RESPONSE || pdu->reqid != pdu->msgid)
    return std::nullopt;
  if (pdu->securityLevel < static_cast<int>(credentials_.level) || credentials_.user != pdu->securityName)
    return std::nullopt;
  return reply_from(std::move(pdu));
}

bool Usm::try_unsigned_clock() {
  if (clock_is_signed_ || !unsigned_clock_) return false;
  std::tie(boots_, time_) = *unsigned_clock_;
  time_read_at_ = std::chrono::steady_clock::now();
  return true;
}

void Usm::read_clock(Bytes engine_id, bool authenticated) {
  clock_is_signed_ = authenticated;
  boots_ = time_ = 0;
  get_enginetime(engine_id.data(), static_cast<u_int>(engine_id.size()), &boots_, &time_,
                 authenticated ? TRUE : FALSE);
  time_read_at_ = std::chrono::steady_clock::now();
}

void Usm::adopt_engine(Bytes engine_id) {
  if (engine_id.empty() || engine_id.size() > SNMP_MAX_ENG_SIZE) return;
  decltype(user_) user(usm_create_user(), usm_free_user);
  user->name = strdup(credentials_.user.c_str());
  user->secName = strdup(credentials_.user.c_str());
  snmpv3_clone_engineID(&user->engineID, &user->engineIDLen, engine_id.data(), engine_id.size());
  replace_oid(user->authProtocol, user->authProtocolLen, auth_oid(credentials_));
  replace_oid(user->privProtocol, user->privProtocolLen, priv_oid(credentials_));
  user->userStatus = RS_ACTIVE;
  if (credentials_.level != SecurityLevel::no_auth &&
      !localise(*user, master_key(credentials_, credentials_.auth_password), user->authKey,
                user->authKeyLen)) {
    return;
  }
  if (credentials_.level == SecurityLevel::auth_priv &&
      (!localise(*user, master_key(credentials_, credentials_.priv_password), user->privKey,
                 user->privKeyLen) ||
       usm_extend_user_kul(user.get(), USM_PRIV_KU_LEN) != SNMPERR_SUCCESS)) {
    return;
  }
  user_ = std::move(user);
}

Usm::Meaning Usm::meaning_of(const Reply& report) const {
  const SettingNames& names = *credentials_.origin.names;
  // A report names one of the counters of RFC 3414 and RFC 3413.
  const auto is_under = [&](const Oid& counter) {
    return !report.values.empty() && starts_with(report.values.front().name, counter);
  };
  const auto is_usm_counter = [&](SubId id) { return is_under({1, 3, 6, 1, 6, 3, 15, 1, 1, id}); };
  if (is_usm_counter(1))
    return {Refusal::other, fmt::format("the user does not have this security level; check {}", names.level)};
  if (is_usm_counter(2)) {
    return {Refusal::out_of_time,
            "the agent's SNMPv3 clock cannot be followed; restart the agent, and check its engineBoots"};
  }
  if (is_usm_counter(3)) return {Refusal::other, fmt::format("unknown user name; check {}", names.user)};
  if (is_usm_counter(4)) {
    return {
        Refusal::unknown_engine,
        "the agent does not accept the engine ID that it announces; check its engineID, and that only one "
        "agent answers at this address"};
  }
  if (is_usm_counter(5)) {
    return {Refusal::other, fmt::format("wrong authentication password or algorithm; check {} and {}",
                                        names.auth_password, names.auth_protocol)};
  }
  if (is_usm_counter(6)) {
    return {Refusal::other, fmt::format("wrong privacy password or algorithm; check {} and {}",
                                        names.priv_password, names.priv_protocol)};
  }
  if (is_under({1, 3, 6, 1, 6, 3, 12, 1}))
    return {Refusal::other, fmt::format("unknown context; check {}", names.context)};
  return {Refusal::other,
          fmt::format("the agent sent a report of an unknown kind; check {} and {}, and the agent's log",
                      names.user, names.level)};
}

}  // namespace hostwalk::snmp

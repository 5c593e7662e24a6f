#include "poller/snmp/session.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <thread>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "poller/snmp/transport.hpp"
#include "poller/snmp/usm.hpp"

namespace hostwalk::snmp {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kResolveEvery = 5min;
constexpr auto kLongestResolve = 20s;
constexpr auto kEarliestResend = 200ms;
/// A wait starts again after a pause of the poller, but only so often, so that it ends on a starved machine
/// too.
constexpr int kMostFreshStarts = 5;

Answer failed(Failure::Kind kind, std::string cause) { return {.failure = {kind, std::move(cause)}}; }

class UdpSession final : public Session, public std::enable_shared_from_this<UdpSession> {
 public:
  UdpSession(Network& network, std::string host, std::uint16_t port, Credentials credentials,
             std::chrono::milliseconds timeout)
      : network_(network),
        transport_(network.transport),
        host_(std::move(host)),
        port_(port),
        credentials_(std::move(credentials)),
        timeout_(timeout),
        timer_(network.io) {
    if (credentials_.version == Version::v3) usm_.emplace(credentials_);
    boost::system::error_code error;
    const auto address = asio::ip::make_address(host_, error);
    is_name_ = error.failed();
    if (!is_name_) addresses_.push_back(address);
  }

  /// Not a coroutine, which saves a frame for each request. With many polls under way, each frame costs a
  /// miss of the CPU's cache.
  Task<Answer> ask(const Request& request, int tries) override {
    if (is_name_) refresh_addresses();
    return addresses_.empty() ? ask_once_resolved(request, tries) : ask_address(request, tries);
  }

  bool is_v1() const override { return credentials_.version == Version::v1; }
  bool is_v3() const override { return usm_.has_value(); }
  const SettingNames& setting_names() const override { return *credentials_.origin.names; }
  void set_origin(Origin origin) override { credentials_.origin = origin; }

  usage::Moment now() const override { return own_clocks(); }
  std::chrono::milliseconds time_away() const override { return network_.pauses.total(); }

  Task<> pause(std::chrono::milliseconds length) override { return wait_until(Clock::now() + length); }

  void start_afresh() override {
    if (usm_) usm_->forget_engine();
    slowest_reply_.reset();
    resolved_at_.reset();
    if (addresses_.size() > 1) std::ranges::rotate(addresses_, addresses_.begin() + 1);
    if (is_name_) refresh_addresses();
  }

 private:
  /// Returns early when the timer is cancelled.
  Task<> wait_until(Clock::time_point time) {
    timer_.expires_at(time);
    return timer_.async_wait(asio::redirect_error(asio::use_awaitable, wait_error_));
  }

  Task<Answer> ask_address(const Request& request, int tries) {
    return usm_ ? ask_v3(request, tries) : exchange(request, tries);
  }

  Task<Answer> ask_once_resolved(const Request& request, int tries) {
    for (int waits = 0; addresses_.empty() && resolving_ && waits <= kMostFreshStarts; ++waits) {
      const auto away_before = time_away();
      co_await wait_until(Clock::now() + kLongestResolve);
      if (time_away() == away_before) break;
    }
    if (!addresses_.empty()) co_return co_await ask_address(request, tries);
    co_return failed(
        Failure::Kind::unreachable,
        fmt::format("cannot resolve {}: {}; check its spelling and the poller's DNS, or give the "
                    "host's IP address in its place",
                    host_, resolve_error_));
  }

  /// Starts a look-up if one is due. The addresses in hand serve meanwhile, and stay if it fails.
  void refresh_addresses() {
    if (resolving_ || (resolved_at_ && Clock::now() - *resolved_at_ < kResolveEvery && !addresses_.empty()))
      return;
    resolving_ = true;
    network_.resolver.resolve(host_, [session = weak_from_this(), &io = network_.io](Resolved resolved) {
      asio::post(io, [session, result = std::move(resolved)] {
        if (const auto alive = session.lock()) alive->take_addresses(result);
      });
    });
  }

  void take_addresses(const Resolved& resolved) {
    resolving_ = false;
    resolved_at_ = Clock::now();
    resolve_error_ = resolved.error;
    if (addresses_.empty()) timer_.cancel();
    std::vector<asio::ip::address> found;
    found.reserve(resolved.addresses.size());
    for (const std::string& text : resolved.addresses) found.push_back(asio::ip::make_address(text));
    if (found.empty()) return;
    // Stay with the address in use while the name still has it: another may be another machine.
    if (!addresses_.empty()) std::ranges::rotate(found, std::ranges::find(found, addresses_.front()));
    addresses_ = std::move(found);
  }

  Task<Answer> exchange(const Request& request, int tries) {
    Answer answer;
    std::string_view flaw;  // of the last packet that had our ID and was refused
    const Transport::Ticket ticket(*transport_, [this, &answer, &flaw](Bytes bytes) {
      if (answer.reply) return;
      answer.reply = usm_ ? usm_->decode(bytes) : decode(bytes, credentials_);
      if (answer.reply) {
        timer_.cancel();
      } else {
        flaw = usm_ ? "is malformed, out of time, or not signed and encrypted as the request was"
                    : flaw_of(bytes, credentials_);
      }
    });
    const Packet packet =
        usm_ ? usm_->encode(request, ticket.id()) : encode(request, ticket.id(), credentials_);
    if (packet.empty()) {
      co_return failed(
          Failure::Kind::agent_error,
          usm_ ? fmt::format("the request cannot be encoded; check that this machine's OpenSSL allows "
                             "the algorithms of {} and {}",
                             setting_names().auth_protocol, setting_names().priv_protocol)
               : "the request cannot be encoded, as the agent gave an invalid OID; update the agent");
    }

    // A stall in mid-walk skews the later rows against the uptime. So a host that is known to be quick gets
    // the request again well before the first timeout, at doubling intervals.
    auto start = Clock::now();
    auto away_before = time_away();
    int fresh_starts = 0;
    Clock::duration early = tries > 1 && slowest_reply_
                                ? std::max<Clock::duration>(kEarliestResend, 3 * *slowest_reply_)
                                : timeout_;
    for (Clock::duration waited{}; waited < tries * timeout_;) {
      if (const auto error = transport_->send(packet, Endpoint(addresses_.front(), port_))) {
        co_return failed(
            Failure::Kind::unreachable,
            fmt::format(
                "cannot send to {}: {}; check the host's address, and the poller's routes and firewall",
                addresses_.front().to_string(), error.message()));
      }
      waited = waited + early < timeout_ ? waited + early : (waited / timeout_ + 1) * timeout_;
      early = std::min<Clock::duration>(2 * early, timeout_);
      co_await wait_until(start + waited);
      const bool was_away = time_away() != away_before;
      if (answer.reply) {
        if (!was_away && fresh_starts == 0)
          slowest_reply_ = std::max(Clock::now() - start, slowest_reply_.value_or(0s) * 3 / 4);
        co_return answer;
      }
      // The time ran out while the poller was not listening. The reply may still be in the socket, or have
      // been dropped from it, so the host gets its whole time again.
      if (was_away && ++fresh_starts <= kMostFreshStarts) {
        start = Clock::now();
        away_before = time_away();
        waited = {};
      }
    }
    ++network_.timeouts;
    const std::string limit = format_duration(tries * timeout_);
    co_return failed(Failure::Kind::timeout,
                     flaw.empty()
                         ? fmt::format("no answer in {}", limit)
                         : fmt::format("no usable answer in {}: the reply that came {}", limit, flaw));
  }

  /// Discovers the agent's engine where need be, and follows its restarts.
  Task<Answer> ask_v3(const Request& request, int tries) {
    constexpr int kMostRounds = 4;  // anyone can forge a report
    Usm::Meaning meaning;
    bool just_discovered = false;
    bool tried_unsigned_clock = false;
    for (int round = 0; round < kMostRounds; ++round) {
      if (!usm_->knows_engine()) {
        Answer discovery = co_await exchange(request, tries);
        if (!discovery.reply) co_return discovery;
        if (!usm_->knows_engine())
          co_return failed(
              Failure::Kind::denied,
              "the agent announces no usable SNMPv3 engine ID; give it an engineID of 5 to 32 bytes");
        just_discovered = true;
      }
      Answer answer = co_await exchange(request, tries);
      if (!answer.reply && just_discovered) co_return co_await explain_silence(request, std::move(answer));
      if (!answer.reply || !answer.reply->is_report) co_return answer;

      meaning = usm_->meaning_of(*answer.reply);
      if (meaning.refusal == Usm::Refusal::out_of_time) {
        if (usm_->report_set_clock()) continue;
        if (!tried_unsigned_clock && usm_->try_unsigned_clock()) {
          tried_unsigned_clock = true;
          continue;
        }
      }
      usm_->forget_engine();
      if (just_discovered && (meaning.refusal == Usm::Refusal::other || tried_unsigned_clock)) break;
    }
    co_return failed(Failure::Kind::denied, fmt::format("SNMPv3 refused: {}", meaning.cause));
  }

  /// snmpd drops without a report what it cannot decrypt, and requests for an unknown context.
  Task<Answer> explain_silence(const Request& request, Answer silence) {
    const bool encrypted = credentials_.level == SecurityLevel::auth_priv;
    if (!encrypted && credentials_.context.empty()) co_return silence;
    usm_->forget_engine();
    const Answer discovery = co_await exchange(request, 1);
    usm_->forget_engine();
    if (!discovery.reply) co_return silence;
    std::vector<std::string> causes;
    const SettingNames& names = setting_names();
    if (encrypted) {
      causes.push_back(fmt::format("a wrong privacy password or algorithm; check {} and {}",
                                   names.priv_password, names.priv_protocol));
    }
    if (!credentials_.context.empty()) causes.push_back("an unknown context; check " + names.context);
    co_return failed(
        Failure::Kind::denied,
        "SNMPv3 refused: the agent is up but ignores requests, likely for " + join(causes, "; or for "));
  }

  Network& network_;
  std::shared_ptr<Transport> transport_;  // a suspended request may outlive the Network
  std::string host_;
  std::uint16_t port_;
  Credentials credentials_;
  std::chrono::milliseconds timeout_;
  asio::steady_timer timer_;
  boost::system::error_code wait_error_;  ///< keeps a cancelled wait from throwing
  std::optional<Usm> usm_;
  std::optional<Clock::duration> slowest_reply_;

  bool is_name_ = false;
  bool resolving_ = false;
  std::vector<asio::ip::address> addresses_;  ///< the first is in use
  std::optional<Clock::time_point> resolved_at_;
  std::string resolve_error_ = "the look-up takes too long";
};

}  // namespace

Network::Network(asio::io_context& context, Resolver::LookUp look_up)
    : io(context),
      transport(std::make_shared<Transport>(context.get_executor())),
      resolver(std::move(look_up)),
      pauses(context.get_executor()) {}

void Network::run() const {
  // Waking up for a reply costs about as much as reading it, so replies are left to gather for a moment.
  constexpr std::size_t kManyRequests = 16;
  constexpr auto kGatherTime = 500us;
  while (io.run_one() > 0) {
    while (io.poll() > 0 && transport->open_requests() >= kManyRequests)
      std::this_thread::sleep_for(kGatherTime);
  }
}

std::shared_ptr<Session> open_session(Network& network, std::string host, std::uint16_t port,
                                      Credentials credentials, std::chrono::milliseconds timeout) {
  return std::make_shared<UdpSession>(network, std::move(host), port, std::move(credentials), timeout);
}

}  // namespace hostwalk::snmp

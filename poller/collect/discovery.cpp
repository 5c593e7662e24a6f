#include "poller/collect/discovery.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <set>

#include "mibs/standard_oids.hpp"
#include "poller/snmp/client.hpp"

namespace hostwalk::collect {
namespace {

namespace asio = boost::asio;

/// Gives each request its turn, so that no more than so many a second are sent in all.
class Pace {
 public:
  Pace(asio::io_context& io, std::int64_t per_second)
      : io_(io), gap_(std::chrono::nanoseconds(std::chrono::seconds(1)) / per_second) {}

  snmp::Task<> await_turn() {
    next_ = std::max(next_, std::chrono::steady_clock::now());
    asio::steady_timer timer(io_, next_);
    next_ += gap_;
    co_await timer.async_wait(asio::use_awaitable);
  }

 private:
  asio::io_context& io_;
  std::chrono::nanoseconds gap_;
  std::chrono::steady_clock::time_point next_;
};

/// A session whose every try waits for its turn.
class PacedChannel final : public snmp::Channel {
 public:
  PacedChannel(std::shared_ptr<snmp::Session> session, Pace& pace)
      : session_(std::move(session)), pace_(pace) {}

  snmp::Task<snmp::Answer> ask(const snmp::Request& request, int tries) override {
    while (true) {
      co_await pace_.await_turn();
      snmp::Answer answer = co_await session_->ask(request, 1);
      if (answer.reply || answer.failure.kind != snmp::Failure::Kind::timeout || --tries <= 0)
        co_return answer;
    }
  }
  bool is_v1() const override { return session_->is_v1(); }
  bool is_v3() const override { return session_->is_v3(); }
  usage::Moment now() const override { return session_->now(); }
  snmp::Task<> pause(std::chrono::milliseconds length) override { return session_->pause(length); }

 private:
  std::shared_ptr<snmp::Session> session_;
  Pace& pace_;
};

/// From the end of an index of IP-MIB, which has a number for each byte.
template <typename Address>
std::string address_at_end(OidView index) {
  typename Address::bytes_type bytes{};
  std::ranges::transform(index.last(bytes.size()), bytes.begin(),
                         [](SubId part) { return static_cast<unsigned char>(part); });
  return Address(bytes).to_string();
}

snmp::Task<std::set<std::string>> read_own_addresses(snmp::Client& client, bool wants_v6) {
  constexpr std::size_t kMostRows = 2000;
  constexpr std::size_t kV4Bytes = 4, kV6Bytes = 16;
  std::set<std::string> addresses;
  snmp::Walk walk{.most_rows = kMostRows, .expected_rows = 4};
  walk.columns = {wants_v6 ? mib::ipAddressIfIndex : mib::ipAdEntIfIndex};
  walk.visit = [&](std::size_t, OidView index, const snmp::VarBind&) {
    // In the newer table, a type and a length come first.
    if (index.size() == (wants_v6 ? kV4Bytes + 2 : kV4Bytes))
      addresses.insert(address_at_end<asio::ip::address_v4>(index));
    if (index.size() == kV6Bytes + 2) addresses.insert(address_at_end<asio::ip::address_v6>(index));
  };
  co_await client.walk(walk);
  client.take_failure();
  co_return addresses;
}

snmp::Task<Sighting::Processes> look_for_processes(snmp::Channel& channel, int tries) {
  snmp::Request request{snmp::Operation::get_next};
  request.names.emplace_back(mib::hrSWRunName);
  const snmp::Answer answer = co_await channel.ask(request, tries);
  if (!answer.reply) co_return Sighting::Processes::unknown;
  if (answer.reply->error != snmp::ErrorStatus::none || answer.reply->values.empty())
    co_return Sighting::Processes::hidden;
  const snmp::VarBind& first = answer.reply->values.front();
  if (first.type != SnmpType::octets || !starts_with(first.name, mib::hrSWRunName))
    co_return Sighting::Processes::hidden;
  // An agent that may not see other users' processes shows itself, and not init.
  co_return first.text == "snmpd" && first.name.back() > 1 ? Sighting::Processes::hidden
                                                           : Sighting::Processes::shown;
}

class Searcher {
 public:
  explicit Searcher(const Search& search)
      : search_(search), pace_(io_, search.requests_per_second), found_(search.addresses.size()) {}

  std::vector<Sighting> run() {
    // Enough to keep up the rate while nearly all wait for a timeout.
    constexpr std::int64_t kMostAtOnce = 8192;
    workers_ = std::min({search_.requests_per_second * search_.timeout.count() / 1000 + 8, kMostAtOnce,
                         std::ssize(search_.addresses)});
    for (std::int64_t i = 0, count = workers_; i < count; ++i) {
      asio::co_spawn(io_, work(), [this](const std::exception_ptr& error) {
        if (error) std::rethrow_exception(error);
        if (--workers_ == 0) io_.stop();
      });
    }
    io_.run();
    std::vector<Sighting> sightings;
    for (std::optional<Sighting>& each : found_) {
      if (each) sightings.push_back(std::move(*each));
    }
    return sightings;
  }

 private:
  snmp::Task<> work() {
    while (next_ < found_.size()) {
      const std::size_t place = next_++;
      found_[place] = co_await visit(search_.addresses[place]);
      answering_ += found_[place] && found_[place]->credential ? 1 : 0;
      search_.progress(++asked_, answering_);
    }
  }

  snmp::Task<std::optional<Sighting>> visit(const std::string& address) {
    static const std::vector<Oid> names{child(mib::sysName, {0})};
    std::optional<Sighting> best;
    for (std::size_t i = 0; i < search_.credentials.size(); ++i) {
      PacedChannel channel(
          snmp::open_session(network_, address, search_.port, search_.credentials[i], search_.timeout),
          pace_);
      snmp::Client client(channel);
      client.begin(search_.tries, std::chrono::hours(24));
      const std::vector<snmp::Value> values = co_await client.get(names);
      if (const auto failure = client.take_failure()) {
        if (failure->kind == snmp::Failure::Kind::denied && !best) best = Sighting{address};
        continue;
      }
      Sighting sighting{address, i, values[0].text.value_or("")};
      sighting.own_addresses = co_await read_own_addresses(client, address.find(':') != std::string::npos);
      sighting.processes = co_await look_for_processes(channel, search_.tries);
      if (sighting.processes == Sighting::Processes::shown) co_return sighting;
      // A later credential may have a wider view.
      if (!best || !best->credential) best = std::move(sighting);
    }
    co_return best;
  }

  const Search& search_;
  asio::io_context io_{1};
  snmp::Network network_{io_};
  Pace pace_;
  std::vector<std::optional<Sighting>> found_;
  std::size_t next_ = 0, asked_ = 0, answering_ = 0;
  std::int64_t workers_ = 0;
};

}  // namespace

std::vector<Sighting> discover(const Search& search) { return Searcher(search).run(); }

}  // namespace hostwalk::collect

#include "tests/support/fake_host.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <cmath>

#include "common/error.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/collect/host_poller.hpp"

namespace hostwalk::test {

struct FakeHost::State : snmp::Channel {
  explicit State(FakeHost& owner) : host(owner) {}

  snmp::Answer answer(const snmp::Request& request, int tries) {
    auto& logged = host.requests.emplace_back();
    for (const OidView name : request.names) logged.emplace_back(name.begin(), name.end());
    if (host.before_answer) host.before_answer();
    const auto response = host.down ? std::nullopt : respond(host.mib, request, host.v1, host.quirks);
    if (host.after_answer) host.after_answer();
    if (!response) {
      host.wait(std::chrono::duration<double>(tries * host.settings.timeout).count());
      return {.failure = {snmp::Failure::Kind::timeout, "no answer"}};
    }
    const auto cells = std::make_shared<const std::vector<SimCell>>(response->cells);
    snmp::Reply reply{.error = response->error, .error_index = response->error_index, .storage = cells};
    for (const auto& [name, value] : *cells)
      reply.values.push_back(
          {name, value.type, static_cast<std::uint64_t>(value.number), value.text, value.oid});
    return {std::move(reply)};
  }

  snmp::Task<snmp::Answer> ask(const snmp::Request& request, int tries) override {
    co_return answer(request, tries);
  }
  bool is_v1() const override { return host.v1; }
  usage::Moment now() const override { return {1, clock_ms, 1'800'000'000'000 + clock_ms}; }
  std::chrono::milliseconds time_away() const override { return std::chrono::milliseconds(away_ms); }
  snmp::Task<> pause(std::chrono::milliseconds length) override {
    host.wait(std::chrono::duration<double>(length).count());
    co_return;
  }

  FakeHost& host;
  std::int64_t clock_ms = 1000;
  std::int64_t away_ms = 0;
  std::string baseline;
  std::optional<collect::HostPoller> poller;
};

FakeHost::FakeHost() : state_(std::make_unique<State>(*this)) {
  mib.set(mib::sysDescr, 0, text("Linux fake 6.1.0"));
  mib.set(mib::sysUpTime, 0, ticks(8'000'000));
  mib.set(mib::hrSystemUptime, 0, ticks(8'640'000));
  mib.set_cpus(4);
  restart_poller();
}

FakeHost::~FakeHost() = default;

void FakeHost::restart_poller() {
  state_->poller.emplace(*state_, HostLabel{.name = "fake", .address = "fake", .encoding = encoding},
                         state_->baseline);
}

std::string FakeHost::baseline_for_successor() const { return state_->poller->baseline(); }

PollRecord FakeHost::poll() {
  requests.clear();
  boost::asio::io_context io;
  PollRecord result;
  boost::asio::co_spawn(io, state_->poller->poll(settings),
                        [&](const std::exception_ptr& error, PollRecord record) {
                          if (error) std::rethrow_exception(error);
                          result = std::move(record);
                        });
  io.run();
  if (!result.baseline.empty()) state_->baseline = result.baseline;
  return result;
}

void FakeHost::wait(double seconds) {
  wait_without_uptime(seconds);
  for (const Oid* uptime : {&mib::sysUpTime, &mib::hrSystemUptime, &mib::hwSnapshotTime}) {
    if (const auto value = mib.get(child(*uptime, {0})))
      mib.set(*uptime, 0, ticks(value->number + std::llround(seconds * 100)));
  }
}

void FakeHost::wait_without_uptime(double seconds) { state_->clock_ms += std::llround(seconds * 1000); }

void FakeHost::stop_poller_for(double seconds) {
  wait(seconds);
  state_->away_ms += std::llround(seconds * 1000);
}

std::size_t FakeHost::asked_for(const Oid& root) const {
  std::size_t count = 0;
  for (const auto& names : requests)
    count += std::ranges::count_if(names, [&](const Oid& name) { return starts_with(name, root); });
  return count;
}

Sample sample_of(const PollRecord& record, std::string_view name) {
  const auto found = std::ranges::find(record.names, name, &Sample::label);
  if (found == record.names.end()) throw Error("the poll has no name '{}'", name);
  return *found;
}

std::optional<double> cpu_percent(const PollRecord& record, std::string_view name) {
  return percent(sample_of(record, name).cpu_cs(), record.elapsed_cs);
}

std::vector<std::string> names_of(const PollRecord& record) {
  std::vector<std::string> names;
  names.reserve(record.names.size());
  for (const Sample& sample : record.names) names.push_back(sample.label);
  std::ranges::sort(names);
  return names;
}

}  // namespace hostwalk::test

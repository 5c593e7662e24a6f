#include "poller/snmp/client.hpp"

#include <boost/asio/use_awaitable.hpp>

#include "common/duration.hpp"
#include "common/error.hpp"

namespace hostwalk::snmp {
namespace {

/// So few values fit the smallest message that an agent must support; if these get no answer, size is not the
/// cause.
constexpr std::size_t kFewValues = 6;
constexpr std::size_t kLongestText = 1024;

}  // namespace

Value::Value(const VarBind& value) : number(value.optional_int()), oid(value.oid.begin(), value.oid.end()) {
  if (value.type == SnmpType::octets) text = value.text.substr(0, kLongestText);
}

void Client::begin(int tries, std::chrono::milliseconds time_limit) {
  tries_ = tries;
  time_limit_ = time_limit;
  deadline_ms_ = running_ms() + time_limit.count();
  failure_.reset();
  was_silent_ = false;
}

Task<Client::Outcome> Client::send(const Request& request, std::size_t values, Reply& reply) {
  if (!failure_ && running_ms() > deadline_ms_) {
    failure_ = {Failure::Kind::time_limit,
                fmt::format("stopped at the limit of {} for one poll; raise max_poll_time in [poll]",
                            format_duration(time_limit_))};
  }
  if (failure_) co_return Outcome::failed;

  // Some agents, and some networks, drop a large reply without a word.
  // And some ignore GETBULK, which the smallest size does without.
  const bool may_be_too_big = values > kFewValues || request.operation == Operation::get_bulk;
  Answer answer = co_await channel_.ask(request, may_be_too_big && size_before_silence_ ? 1 : tries_);
  if (!answer.reply && answer.failure.kind == Failure::Kind::timeout && may_be_too_big) {
    size_before_silence_ = size_before_silence_.value_or(size_);
    size_ = values / 2;
    co_return Outcome::ask_for_less;
  }
  const auto size_before = std::exchange(size_before_silence_, std::nullopt);
  if (!answer.reply) {
    size_ = size_before.value_or(size_);
    failure_ = std::move(answer.failure);
    co_return Outcome::failed;
  }
  // One silence may have been an outage that has ended: only the second makes the smaller size stay.
  if (size_before && !std::exchange(was_silent_, true)) size_ = *size_before;
  reply = std::move(*answer.reply);
  if (reply.error == ErrorStatus::authorization) {
    const SettingNames& names = channel_.setting_names();
    failure_ = {
        Failure::Kind::denied,
        channel_.is_v3()
            ? fmt::format("the agent grants this user no access at this security level; check {}, {} and {} "
                          "against its rouser line",
                          names.user, names.level, names.priv_password)
            : fmt::format("the agent grants this community no access; check {} against its rocommunity line",
                          names.community)};
    co_return Outcome::failed;
  }
  const bool too_big =
      reply.error == ErrorStatus::too_big || (reply.error == ErrorStatus::none && reply.values.empty());
  if (!too_big || values == 1) co_return Outcome::replied;
  size_ = values / 2;
  co_return Outcome::ask_for_less;
}

Task<std::vector<Value>> Client::get(const std::vector<Oid>& names) {
  return get({names.begin(), names.end()}, false);
}

Task<std::vector<Value>> Client::get_optional(std::vector<OidView> names) {
  return get(std::move(names), true);
}

Task<std::vector<Value>> Client::get(std::vector<OidView> names, bool remember_missing) {
  std::vector<Value> values(names.size());
  std::vector<std::size_t> left;  // places in `names`, the next one last
  left.reserve(names.size());
  for (std::size_t i = names.size(); i-- > 0;) {
    if (!remember_missing || !std::ranges::binary_search(missing_, names[i], precedes)) left.push_back(i);
  }
  std::size_t most = kMostValues;
  std::size_t refused = 0;  // the size of the last request, if the agent blamed its error on left.back()
  while (!left.empty()) {
    const std::size_t count = refused > 0 ? 1 : std::min({left.size(), size_, most});
    Request request;
    request.names.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
      request.names.emplace_back(names[left.rbegin()[static_cast<std::ptrdiff_t>(i)]]);
    Reply reply;
    const Outcome outcome = co_await send(request, count, reply);
    if (outcome == Outcome::failed) break;
    if (outcome == Outcome::ask_for_less) continue;

    const std::size_t refused_before = std::exchange(refused, 0);
    const auto blamed = count == 1 ? std::optional<std::size_t>(0) : blamed_value(reply, count);
    if (reply.error == ErrorStatus::none) {
      // What a short reply leaves out is asked for again.
      const std::size_t answered = std::clamp<std::size_t>(reply.values.size(), 1, count);
      for (std::size_t i = 0; i < answered; ++i, left.pop_back()) {
        if (i < reply.values.size() && std::ranges::equal(reply.values[i].name, request.names[i]))
          values[left.back()] = Value(reply.values[i]);
      }
      // The object that was blamed can be read alone, so the request was too large.
      if (refused_before > 0) most = refused_before / 2;
    } else if (!blamed) {
      most = count / 2;
    } else if (const auto culprit = left.end() - 1 - static_cast<std::ptrdiff_t>(*blamed);
               count == 1 || reply.error == ErrorStatus::no_such_name) {
      // One object fails the whole request: go on without it.
      if (remember_missing && reply.error == ErrorStatus::no_such_name) {
        const OidView name = names[*culprit];
        missing_.emplace(std::ranges::lower_bound(missing_, name, precedes), name.begin(), name.end());
      }
      left.erase(culprit);
    } else {
      std::rotate(culprit, culprit + 1, left.end());
      refused = count;
    }
  }
  co_return values;
}

}  // namespace hostwalk::snmp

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

bool names_a_value(const Reply& reply, std::size_t count) {
  return reply.error_index >= 1 && std::cmp_less_equal(reply.error_index, count);
}

}  // namespace

struct Client::Cursor {
  std::size_t column = 0;
  Oid last;
  std::size_t rows = 0;
  bool ended = false;
};

Value::Value(const VarBind& value) : number(value.figure()), oid(value.oid.begin(), value.oid.end()) {
  if (value.type == SnmpType::octets) text = value.text.substr(0, kLongestText);
}

void Client::begin(int tries, std::chrono::milliseconds time_limit) {
  tries_ = tries;
  time_limit_ = time_limit;
  deadline_ms_ = channel_.now().steady_ms + time_limit.count();
  failure_.reset();
  was_silent_ = false;
}

Task<Client::Outcome> Client::send(const Request& request, std::size_t values, Reply& reply) {
  if (!failure_ && channel_.now().steady_ms > deadline_ms_) {
    failure_ = {Failure::Kind::limit, fmt::format("stopped at the limit of {} for one poll (max_poll_time)",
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
    failure_ = {Failure::Kind::denied,
                "the agent grants these credentials no access; check its rouser or rocommunity line, and the "
                "security level"};
    co_return Outcome::failed;
  }
  const bool too_big =
      reply.error == ErrorStatus::too_big || (reply.error == ErrorStatus::none && reply.values.empty());
  if (!too_big || values == 1) co_return Outcome::replied;
  size_ = values / 2;
  co_return Outcome::ask_for_less;
}

Task<std::vector<Value>> Client::get(const std::vector<Oid>& names) { return get(names, false); }

Task<std::vector<Value>> Client::get_optional(const std::vector<Oid>& names) { return get(names, true); }

Task<std::vector<Value>> Client::get(const std::vector<Oid>& names, bool remember_missing) {
  std::vector<Value> values(names.size());
  std::vector<std::size_t> left;  // places in `names`, the next one last
  for (std::size_t i = names.size(); i-- > 0;) {
    if (!remember_missing || !missing_.contains(names[i])) left.push_back(i);
  }
  std::size_t most = kMostValues;
  while (!left.empty()) {
    const std::size_t count = std::min({left.size(), size_, most});
    Request request;
    for (std::size_t i = 0; i < count; ++i)
      request.names.emplace_back(names[left.rbegin()[static_cast<std::ptrdiff_t>(i)]]);
    Reply reply;
    const Outcome outcome = co_await send(request, count, reply);
    if (outcome == Outcome::failed) break;
    if (outcome == Outcome::ask_for_less) continue;

    if (reply.error == ErrorStatus::none) {
      for (std::size_t i = 0; i < count; ++i, left.pop_back()) {
        if (i < reply.values.size() && std::ranges::equal(reply.values[i].name, request.names[i]))
          values[left.back()] = Value(reply.values[i]);
      }
    } else if (count == 1 || names_a_value(reply, count)) {
      // One object fails the whole request: go on without it.
      const auto culprit = left.end() - (count == 1 ? 1 : reply.error_index);
      if (remember_missing && reply.error == ErrorStatus::no_such_name) missing_.insert(names[*culprit]);
      left.erase(culprit);
    } else {
      most = count / 2;
    }
  }
  co_return values;
}

Task<WalkResult> Client::walk(const Walk& walk) {
  WalkResult result{.scalars = std::vector<Value>(walk.scalars.size())};
  std::vector<Cursor> cursors;
  cursors.reserve(walk.columns.size());
  for (const OidView column : walk.columns)
    cursors.push_back({cursors.size(), Oid(column.begin(), column.end())});

  std::span<const OidView> scalars = walk.scalars;
  while (!cursors.empty() && !failure_) {
    const std::size_t width = std::min(cursors.size(), size_);
    const std::size_t rows = cursors.front().rows;
    std::size_t repetitions =
        channel_.is_v1() ? 1 : std::max<std::size_t>((size_ - std::min(size_, scalars.size())) / width, 1);
    if (walk.expected_rows > 0) {
      // Up to just past the expected end, and then twice as many each time.
      const std::size_t distance =
          rows > walk.expected_rows ? rows - walk.expected_rows : walk.expected_rows - rows;
      repetitions = std::min(repetitions, distance + 3);
    }
    Request request{repetitions > 1 ? Operation::get_bulk : Operation::get_next,
                    {scalars.begin(), scalars.end()},
                    scalars.size(),
                    repetitions};
    for (std::size_t i = 0; i < width; ++i) request.names.emplace_back(cursors[i].last);

    Reply reply;
    if (co_await send(request, width * repetitions, reply) != Outcome::replied) continue;
    if (reply.error == ErrorStatus::no_such_name && scalars.empty()) {
      // SNMPv1's end of the MIB.
      cursors[names_a_value(reply, width) ? reply.error_index - 1 : width - 1].ended = true;
    } else if (reply.error != ErrorStatus::none || reply.values.size() <= scalars.size()) {
      failure_ = {Failure::Kind::agent_error,
                  fmt::format("the agent failed with SNMP error {} at {}", static_cast<long>(reply.error),
                              dotted(cursors.front().last))};
    } else {
      for (std::size_t i = 0; i < scalars.size(); ++i) {
        if (starts_with(reply.values[i].name, scalars[i])) result.scalars[i] = Value(reply.values[i]);
      }
      take_cells(walk, std::span(reply.values).subspan(scalars.size()), cursors, width);
      scalars = {};
    }
    std::erase_if(cursors, [](const Cursor& cursor) { return cursor.ended; });
  }

  result.complete = cursors.empty();
  for (const Cursor& cursor : cursors) {
    const OidView index = OidView(cursor.last).subspan(walk.columns[cursor.column].size());
    if (&cursor == cursors.data() || precedes(index, result.reached))
      result.reached.assign(index.begin(), index.end());
  }
  co_return result;
}

void Client::take_cells(const Walk& walk, std::span<const VarBind> values, std::vector<Cursor>& cursors,
                        std::size_t width) {
  // The reply may end in mid-row; each column goes on from its own last cell.
  for (std::size_t i = 0; i < values.size() && !failure_; ++i) {
    const VarBind& value = values[i];
    Cursor& cursor = cursors[i % width];
    const OidView column = walk.columns[cursor.column];
    if (cursor.ended) continue;
    if (value.type == SnmpType::end_of_mib_view || !starts_with(value.name, column)) {
      cursor.ended = value.type == SnmpType::end_of_mib_view || precedes(column, value.name);
      if (cursor.ended) continue;
    }
    const OidView index = value.name.subspan(std::min(column.size(), value.name.size()));
    if (!starts_with(value.name, column) || !precedes(OidView(cursor.last).subspan(column.size()), index)) {
      failure_ = {Failure::Kind::agent_error,
                  fmt::format("the agent's table does not advance after {}", dotted(cursor.last))};
    } else if (cursor.rows == walk.most_rows) {
      failure_ = {Failure::Kind::limit,
                  fmt::format("stopped at the limit of {} rows in {}", walk.most_rows, dotted(column))};
    } else {
      walk.visit(cursor.column, index, value);
      cursor.last.assign(value.name.begin(), value.name.end());
      ++cursor.rows;
    }
  }
}

}  // namespace hostwalk::snmp

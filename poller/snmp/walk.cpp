#include <boost/asio/use_awaitable.hpp>

#include "common/error.hpp"
#include "poller/snmp/client.hpp"

namespace hostwalk::snmp {
namespace {

/// Where a walk stands in one column.
struct Cursor {
  std::size_t column = 0;
  Oid last;
  std::size_t rows = 0;
  bool ended = false;
  std::optional<ErrorStatus> error;  ///< what the agent said even to a GETNEXT for this column alone
};

std::string error_name(ErrorStatus error) {
  if (error == ErrorStatus::none) return "an empty reply";
  if (error == ErrorStatus::too_big) return "the error tooBig";
  if (error == ErrorStatus::general) return "the error genErr";
  return fmt::format("SNMP error {}", static_cast<long>(error));
}

}  // namespace

/// One walk of one table.
class Client::Walker {
 public:
  Walker(Client& client, const Walk& walk) : client_(client), walk_(walk), scalars_(walk.scalars) {
    result_.scalars.resize(scalars_.size());
    open_.reserve(walk.columns.size());
    for (const OidView column : walk.columns)
      open_.push_back({open_.size(), Oid(column.begin(), column.end())});
  }

  Task<WalkResult> run() {
    while (!open_.empty() && !client_.failed()) {
      if (!scalars_.empty() && (scalars_apart_ || scalars_.size() + open_.size() > client_.size_)) {
        std::vector<Oid> names;
        for (const OidView scalar : std::exchange(scalars_, {})) names.push_back(child(scalar, {0}));
        result_.scalars = co_await client_.get(names);
      }
      const std::size_t width = std::min({open_.size(), client_.size_, most_columns_});
      const Request request = next_request(width);
      Reply reply;
      const Outcome outcome =
          co_await client_.send(request, request.scalars + width * request.repetitions, reply);
      if (outcome != Outcome::replied) continue;
      if (reply.error != ErrorStatus::none || reply.values.empty()) {
        ask_for_less(request, reply, width);
      } else if (reply.values.size() <= scalars_.size()) {
        scalars_apart_ = true;
      } else {
        take(reply, width);
      }
      close_ended_columns();
    }
    co_return finish();
  }

 private:
  OidView index_of(const Cursor& cursor) const {
    return OidView(cursor.last).subspan(walk_.columns[cursor.column].size());
  }

  Request next_request(std::size_t width) const {
    const std::size_t rows = open_.front().rows;
    std::size_t repetitions = client_.channel_.is_v1() ? 1 : (client_.size_ - scalars_.size()) / width;
    if (walk_.expected_rows > 0) {
      // Up to just past the expected end, and then twice as many each time.
      const std::size_t distance =
          rows > walk_.expected_rows ? rows - walk_.expected_rows : walk_.expected_rows - rows;
      repetitions = std::min(repetitions, distance + 3);
    }
    repetitions = std::clamp<std::size_t>(repetitions, 1, most_repetitions_);
    Request request{repetitions > 1 ? Operation::get_bulk : Operation::get_next,
                    {scalars_.begin(), scalars_.end()},
                    scalars_.size(),
                    repetitions};
    for (std::size_t i = 0; i < width; ++i) request.names.emplace_back(open_[i].last);
    return request;
  }

  /// An error does not say whether the reply was too large, GETBULK is broken, or one value cannot be read.
  /// So the next request has half the rows, then no scalars, then one column. Only then is the error
  /// believed.
  void ask_for_less(const Request& request, const Reply& reply, std::size_t width) {
    const auto blamed = width == 1 ? std::optional<std::size_t>(0) : blamed_value(reply, width);
    if (request.repetitions > 1) {
      most_repetitions_ = request.repetitions / 2;
      refused_up_to_row_ = open_.front().rows + request.repetitions;
    } else if (!scalars_.empty()) {
      scalars_apart_ = true;
    } else if (blamed && (width == 1 || reply.error == ErrorStatus::no_such_name)) {
      Cursor& cursor = open_[*blamed];
      cursor.ended = true;
      // noSuchName is how SNMPv1 ends the MIB, and some agents do so in every version.
      if (reply.error != ErrorStatus::no_such_name) cursor.error = reply.error;
      // That column explains the errors, so the others can go on at full size.
      most_repetitions_ = most_columns_ = SIZE_MAX;
    } else {
      most_columns_ = 1;
      if (blamed) std::swap(open_.front(), open_[*blamed]);
    }
  }

  void take(const Reply& reply, std::size_t width) {
    const auto scalars = std::exchange(scalars_, {});
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      if (starts_with(reply.values[i].name, scalars[i])) result_.scalars[i] = Value(reply.values[i]);
    }
    // The reply may end in mid-row; each column goes on from its own last cell.
    const auto cells = std::span(reply.values).subspan(scalars.size());
    for (std::size_t i = 0, column = 0; i < cells.size() && !client_.failed(); ++i) {
      take_cell(cells[i], open_[column]);
      if (++column == width) column = 0;
    }

    // A smaller GETBULK has got past the rows that were refused, so the size was the cause. Later requests
    // start at the size that works.
    if (most_repetitions_ > 1 && most_repetitions_ != SIZE_MAX && open_.front().rows > refused_up_to_row_)
      client_.size_ = std::min(client_.size_, width * most_repetitions_);
  }

  void take_cell(const VarBind& value, Cursor& cursor) {
    const OidView column = walk_.columns[cursor.column];
    if (cursor.ended) return;
    const bool in_column = starts_with(value.name, column);
    const OidView index = value.name.subspan(in_column ? column.size() : 0);
    if (value.type == SnmpType::end_of_mib_view || (!in_column && precedes(column, value.name))) {
      cursor.ended = true;
    } else if (!in_column || !precedes(index_of(cursor), index)) {
      client_.failure_ = {
          Failure::Kind::agent_error,
          fmt::format("{} does not advance after row {}; that is a fault of the agent, so restart "
                      "or update it",
                      walk_.title, cursor.rows)};
    } else if (cursor.rows == walk_.most_rows) {
      client_.failure_ = {Failure::Kind::row_limit,
                          fmt::format("stopped at the limit of {} rows in {}; {}", walk_.most_rows,
                                      walk_.title, walk_.mend_for_limit)};
    } else {
      walk_.visit(cursor.column, index, value);
      cursor.last.resize(column.size());
      for (const SubId part : index) cursor.last.push_back(part);
      ++cursor.rows;
    }
  }

  void close_ended_columns() {
    for (const Cursor& cursor : open_) {
      if (cursor.ended) closed_.push_back(cursor);
    }
    std::erase_if(open_, [](const Cursor& cursor) { return cursor.ended; });
  }

  /// A column ends when the agent returns the object after it, and some agents fail on that object. The
  /// column is whole all the same if the columns that ended properly have the same last row.
  bool failed_past_its_end(const Cursor& failed) const {
    const Cursor* furthest = nullptr;
    for (const Cursor& other : closed_) {
      if (other.column >= walk_.first_optional_column) continue;
      if (!other.error && (furthest == nullptr || precedes(index_of(*furthest), index_of(other))))
        furthest = &other;
    }
    return furthest != nullptr && std::ranges::equal(index_of(*furthest), index_of(failed));
  }

  WalkResult finish() {
    result_.complete = open_.empty();
    for (const Cursor& cursor : closed_) {
      const bool is_lacking = cursor.rows == 0 && cursor.column >= walk_.first_optional_column;
      if (!cursor.error || is_lacking || failed_past_its_end(cursor)) continue;
      result_.complete = false;
      if (client_.failed()) continue;
      client_.failure_ = {
          Failure::Kind::agent_error,
          fmt::format("the agent answers with {} after row {} of {}, even for a single value; see "
                      "the agent's log, and restart or update it",
                      error_name(*cursor.error), cursor.rows, walk_.title)};
    }
    // The first column says what a row is. Where another one failed, the rows merely lack that cell.
    std::vector<OidView> positions;
    positions.reserve(open_.size() + 1);
    for (const Cursor& cursor : open_) {
      if (cursor.column < walk_.first_optional_column) positions.push_back(index_of(cursor));
    }
    if (const auto first = std::ranges::find(closed_, 0U, &Cursor::column); first != closed_.end())
      positions.push_back(index_of(*first));
    if (!result_.complete) {
      const OidView least = std::ranges::min(positions, precedes);
      result_.reached.assign(least.begin(), least.end());
    }
    return std::move(result_);
  }

  Client& client_;
  const Walk& walk_;
  std::span<const OidView> scalars_;  ///< empty once they are read
  std::vector<Cursor> open_, closed_;
  WalkResult result_;

  // How far errors have made this walk shrink its requests.
  std::size_t most_repetitions_ = SIZE_MAX;
  std::size_t most_columns_ = SIZE_MAX;
  bool scalars_apart_ = false;
  std::size_t refused_up_to_row_ = 0;
};

Task<WalkResult> Client::walk(const Walk& walk) {
  Walker walker(*this, walk);
  co_return co_await walker.run();
}

}  // namespace hostwalk::snmp

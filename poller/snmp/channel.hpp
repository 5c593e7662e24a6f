#pragma once

#include <boost/asio/awaitable.hpp>
#include <chrono>
#include <optional>
#include <string>

#include "poller/snmp/credentials.hpp"
#include "poller/snmp/message.hpp"
#include "poller/usage/reading.hpp"

namespace hostwalk::snmp {

template <typename T = void>
using Task = boost::asio::awaitable<T>;

struct Failure {
  enum class Kind { timeout, unreachable, denied, agent_error, row_limit, time_limit };

  Kind kind = Kind::timeout;
  /// It ends with what to change, except after a timeout, where that depends on what was being asked.
  std::string cause;

  /// A table that is broken or endless will be so next time too, and says nothing about the other tables.
  bool is_of_broken_table() const { return kind == Kind::agent_error || kind == Kind::row_limit; }
};

/// A reply, or else why there is none.
struct Answer {
  std::optional<Reply> reply;
  Failure failure;
};

/// The way to one agent, and the time. Tests put a fake here.
class Channel {
 public:
  virtual ~Channel() = default;

  /// Sends the request, and again each time that the timeout passes, `tries` times in all.
  virtual Task<Answer> ask(const Request& request, int tries) = 0;
  virtual bool is_v1() const = 0;
  virtual bool is_v3() const { return false; }
  virtual const SettingNames& setting_names() const { return kOptionNames; }

  virtual usage::Moment now() const = 0;
  /// How long the poller itself has been stopped or suspended since it started, in all.
  virtual std::chrono::milliseconds time_away() const { return {}; }
  virtual Task<> pause(std::chrono::milliseconds length) = 0;
};

}  // namespace hostwalk::snmp

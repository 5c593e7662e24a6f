#pragma once

#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "common/file.hpp"

/// The Unix socket beside a database, through which a command hands a change to the running poller. Those who
/// may write to the database may use it. A request and its reply are each a JSON array of texts.
namespace hostwalk::cli {

using Words = std::vector<std::string>;

class ControlServer {
 public:
  /// Returns the reply, or throws an Error, which the client then throws. It is called on the server's
  /// thread.
  using Handler = std::function<std::string(const Words& request, const std::stop_token& stop)>;

  /// The caller must have the database's lock. If the socket cannot be made, it only warns.
  ControlServer(const std::string& database, Handler handle);
  ControlServer(const ControlServer&) = delete;
  ~ControlServer();

 private:
  void serve(const std::stop_token& stop);

  std::string path_;
  Handler handle_;
  Descriptor listener_;
  std::jthread thread_;
};

/// The poller's reply; nothing if none listens.
std::optional<std::string> ask_poller(const std::string& database, const Words& request);

}  // namespace hostwalk::cli

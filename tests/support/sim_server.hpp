#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "common/file.hpp"
#include "tests/support/sim_agent.hpp"

namespace hostwalk::test {

/// Simulated agents behind one UDP port on loopback, on a thread of its own. It uses Net-SNMP's codec, so
/// nothing else in the process may while it runs.
class SimServer {
 public:
  static constexpr const char* kUser = "simulated";
  static constexpr const char* kPassword = "simulated-password";  ///< for SHA-256 and AES

  using Answer = std::function<std::vector<std::string>(std::string request)>;

  struct Options {
    /// The agent for a community, or for an SNMPv3 context; null for one that is dead.
    std::function<const SimMib*(std::string_view)> find;
    Quirks quirks;
    std::chrono::milliseconds delay{};
    double loss = 0;  ///< of requests
    /// Before each reply comes a garbled copy and one with another community; then it comes twice, from
    /// 127.0.0.2.
    bool noisy = false;
    bool ipv6 = false;
    /// It answers at every address of 127.0.0.0/8, and `find` gets "COMMUNITY@ADDRESS". That takes root
    /// before Linux 5.7.
    bool whole_loopback = false;
    std::optional<std::string> reply_community;  ///< in place of the request's
    /// Optional. It gets each request first, with "@ADDRESS" or nothing, and a way to have it answered as
    /// usual.
    std::function<std::vector<std::string>(std::string request, std::string_view address,
                                           const Answer& as_usual)>
        intercept;
  };

  explicit SimServer(Options options);
  SimServer(const SimServer&) = delete;
  ~SimServer();

  int port() const { return port_; }
  std::string address() const;
  std::size_t requests() const { return requests_; }
  std::vector<long> request_ids() const;

  /// Hold this to change a MIB.
  std::unique_lock<std::mutex> pause() const { return std::unique_lock(mutex_); }

 private:
  void run();
  std::vector<std::string> replies_to(std::string packet, std::string_view suffix);

  Options options_;
  Descriptor socket_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::vector<long> request_ids_;
  std::atomic<std::size_t> requests_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace hostwalk::test

#pragma once

#include <mutex>
#include <thread>

#include "common/file.hpp"
#include "tests/support/child.hpp"

namespace hostwalk::test {

/// Takes POSTs on loopback, and answers with the given statuses in turn, and then with 204.
class HttpSink {
 public:
  struct Post {
    std::string head, body;
  };

  explicit HttpSink(std::vector<int> statuses = {}, std::string reply = "");
  ~HttpSink();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_) + "/in"; }
  std::vector<Post> posts() const;

 private:
  void take(int connection);

  int port_ = free_port();
  std::vector<int> statuses_;
  std::string reply_;
  Descriptor listener_;
  mutable std::mutex mutex_;
  std::vector<Post> posts_;
  std::thread thread_;
};

}  // namespace hostwalk::test

#include "tests/support/http_sink.hpp"

#include <netinet/in.h>

#include "common/error.hpp"

namespace hostwalk::test {

HttpSink::HttpSink(std::vector<int> statuses, std::string reply)
    : statuses_(std::move(statuses)),
      reply_(std::move(reply)),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port_)), {htonl(INADDR_LOOPBACK)}};
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), 8) != 0)
    throw Error("cannot listen");
  thread_ = std::thread([this] {
    while (const Descriptor connection{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
      take(connection.get());
  });
}

HttpSink::~HttpSink() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::vector<HttpSink::Post> HttpSink::posts() const {
  const std::scoped_lock lock(mutex_);
  return posts_;
}

void HttpSink::take(int connection) {
  Post post;
  while (!post.head.ends_with("\r\n\r\n")) {
    const std::string byte = read_descriptor(connection, 1).bytes;
    if (byte.empty()) return;
    post.head += byte;
  }
  post.body =
      read_descriptor(connection, std::stoul(post.head.substr(post.head.find("Content-Length: ") + 16)))
          .bytes;
  const std::scoped_lock lock(mutex_);
  const std::string answer =
      fmt::format("HTTP/1.1 {} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                  posts_.size() < statuses_.size() ? statuses_[posts_.size()] : 204, reply_.size(), reply_);
  posts_.push_back(std::move(post));
  send(connection, answer.data(), answer.size(), MSG_NOSIGNAL);
}

}  // namespace hostwalk::test

#include "poller/snmp/resolver.hpp"

#include <netdb.h>

#include <array>
#include <deque>
#include <mutex>
#include <thread>

namespace hostwalk::snmp {

Resolved look_up_host(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_DGRAM};
  addrinfo* list = nullptr;
  if (const int code = getaddrinfo(name.c_str(), nullptr, &hints, &list); code != 0)
    return {.error = gai_strerror(code)};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(list, freeaddrinfo);
  Resolved resolved;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
      std::array<char, NI_MAXHOST> text{};
      if (entry->ai_family == family && getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(),
                                                    text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
        resolved.addresses.emplace_back(text.data());
      }
    }
  }
  return resolved;
}

struct Resolver::Shared {
  static constexpr int kMostThreads = 64;

  LookUp look_up;
  std::mutex mutex;
  std::deque<std::pair<std::string, std::function<void(Resolved)>>> waiting;
  int threads = 0;
  bool closed = false;

  void work() {
    std::unique_lock lock(mutex);
    while (!waiting.empty()) {
      const auto [name, done] = std::move(waiting.front());
      waiting.pop_front();
      lock.unlock();
      Resolved resolved = look_up(name);
      lock.lock();
      if (!closed) done(std::move(resolved));
    }
    --threads;
  }
};

Resolver::Resolver(LookUp look_up) : shared_(std::make_shared<Shared>()) {
  shared_->look_up = std::move(look_up);
}

Resolver::~Resolver() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->closed = true;
  shared_->waiting.clear();
}

void Resolver::resolve(std::string name, std::function<void(Resolved)> done) {
  const std::scoped_lock lock(shared_->mutex);
  shared_->waiting.emplace_back(std::move(name), std::move(done));
  if (shared_->threads == Shared::kMostThreads) return;
  ++shared_->threads;
  std::thread([shared = shared_] { shared->work(); }).detach();
}

}  // namespace hostwalk::snmp

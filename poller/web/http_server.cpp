#include "poller/web/http_server.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <fmt/chrono.h>
#include <openssl/evp.h>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <thread>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t kMostConnections = 64;
constexpr int kWorkerNiceness = 19;
constexpr std::chrono::seconds kTimeToAsk(10);
constexpr std::chrono::seconds kTimeToRead(
    60);  // each part of an answer; for all, a second more for each MiB

struct Workers {
  asio::thread_pool queries{3};
  asio::thread_pool scrapes{2};
  asio::thread_pool others{1};

  asio::thread_pool& pool_for(std::string_view path) {
    return path.starts_with("/api/") ? queries : path == "/metrics" ? scrapes : others;
  }
};

/// Empty if the text is not base64. Its padding may be missing.
std::string from_base64(std::string_view text) {
  std::vector<unsigned char> digits(text.begin(), std::ranges::find(text, '='));
  const std::size_t length = digits.size() * 3 / 4;
  digits.resize((digits.size() + 3) / 4 * 4, '=');
  std::vector<unsigned char> bytes(digits.size());
  if (EVP_DecodeBlock(bytes.data(), digits.data(), static_cast<int>(digits.size())) < 0) return {};
  bytes.resize(length);
  return {bytes.begin(), bytes.end()};
}

std::string secret_of(std::string_view authorization) {
  const std::string scheme = lower(authorization.substr(0, authorization.find(' ')));
  const std::string_view rest = trim(authorization.substr(scheme.size()));
  if (scheme == "bearer") return std::string(rest);
  if (scheme != "basic") return {};
  const std::string pair = from_base64(rest);
  const std::size_t colon = pair.find(':');
  return colon == std::string::npos ? "" : pair.substr(colon + 1);
}

asio::ip::address unmapped(const asio::ip::address& address) {
  return address.is_v6() && address.to_v6().is_v4_mapped()
             ? make_address_v4(asio::ip::v4_mapped, address.to_v6())
             : address;
}

/// One request and its answer. All but the handler runs on the server's one I/O thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(tcp::socket socket) : socket_(std::move(socket)), timer_(socket_.get_executor()) {}

  void start(Workers& workers, Handler& handle) {
    allow(kTimeToAsk);
    http::async_read(socket_, buffer_, parser_,
                     [self = shared_from_this(), &workers, &handle](error_code error, std::size_t) {
                       if (error) {
                         self->answer({400,
                                       "this is no GET request, or its headers are over 8 KiB\n",
                                       {{"Content-Type", "text/plain"}}});
                       } else {
                         self->work(workers, handle);
                       }
                     });
  }

  bool has_asked() const { return has_asked_; }

  /// From any thread.
  void abandon() { is_abandoned_ = true; }

  void close() {
    error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
  }

 private:
  void work(Workers& workers, Handler& handle) {
    timer_.cancel();
    // After its one request, a client has nothing to send but the end.
    socket_.async_wait(tcp::socket::wait_read, [connection = weak_from_this()](error_code) {
      const auto left = connection.lock();
      if (left) left->abandon();
      // A guess that does not wait for its answer must not take the place of one that does.
      if (left && !left->has_asked_) left->close();
    });
    Request asked = request();
    const auto wait = handle.wait_for(asked);
    if (wait.count() == 0) {
      hand_over(workers, handle, std::move(asked));
      return;
    }
    // Meanwhile it counts as silent, so it makes room for others if need be.
    asked.was_held = true;
    timer_.expires_after(wait);
    timer_.async_wait([self = shared_from_this(), &workers, &handle,
                       asked = std::move(asked)](error_code cancelled) mutable {
      if (!cancelled) self->hand_over(workers, handle, std::move(asked));
    });
  }

  void hand_over(Workers& workers, const Handler& handle, Request asked) {
    has_asked_ = true;
    asio::thread_pool& pool = workers.pool_for(asked.path);
    asio::post(pool, [self = shared_from_this(), &handle, asked = std::move(asked)]() mutable {
      // On Linux this is the thread's own priority: a poll always comes first.
      setpriority(PRIO_PROCESS, gettid(), kWorkerNiceness);
      Response response = handle.answer(asked);
      const auto executor = self->timer_.get_executor();
      asio::post(executor, [self = std::move(self), made = std::move(response)]() mutable {
        self->answer(std::move(made));
      });
    });
  }

  Request request() const {
    const auto& message = parser_.get();
    const std::string target(message.target());
    const std::string path = target.substr(0, target.find('?'));
    error_code ignored;
    const asio::ip::address local = unmapped(socket_.local_endpoint(ignored).address());
    const asio::ip::address remote = unmapped(socket_.remote_endpoint(ignored).address());
    return {.method = message.method_string(),
            .path = path,
            .host = message[http::field::host],
            .query = target.substr(std::min(path.size() + 1, target.size())),
            .secret = secret_of(message[http::field::authorization]),
            .local_address = local.to_string(),
            .client = remote.is_v6() ? asio::ip::network_v6(remote.to_v6(), 64).canonical().to_string()
                                     : remote.to_string(),
            .cookies = message[http::field::cookie],
            .received = std::chrono::steady_clock::now(),
            .is_abandoned = [this] { return is_abandoned_.load(); }};
  }

  void allow(std::chrono::seconds time) {
    timer_.expires_after(time);
    timer_.async_wait([connection = weak_from_this()](error_code cancelled) {
      if (const auto late = connection.lock(); late && !cancelled) late->close();
    });
  }

  void answer(Response response) {
    response_.result(response.status);
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.set(http::field::date,
                  fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(std::time(nullptr))));
    response_.keep_alive(false);
    response_.content_length(response.body.size());
    if (parser_.get().method() != http::verb::head) body_ = std::move(response.body);
    give_up_at_ = std::chrono::steady_clock::now() + kTimeToRead + std::chrono::seconds(body_.size() >> 20);
    allow(kTimeToRead);
    http::async_write(socket_, response_,
                      [self = shared_from_this()](error_code error, std::size_t) { self->send_more(error); });
  }

  void send_more(error_code error) try {
    part_ = error || std::chrono::steady_clock::now() > give_up_at_ ? std::string() : body_.take();
    if (part_.empty()) {
      close();
      return;
    }
    allow(kTimeToRead);
    asio::async_write(socket_, asio::buffer(part_),
                      [self = shared_from_this()](error_code next, std::size_t) { self->send_more(next); });
  } catch (const Error& failure) {
    log::error("{}", failure.what());
    close();  // the client can tell by the length
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  boost::beast::flat_buffer buffer_{16'384};
  http::request_parser<http::empty_body> parser_;  // it takes headers of up to 8 KiB
  http::response<http::empty_body> response_;
  exports::Spool body_;
  std::chrono::steady_clock::time_point give_up_at_;
  std::string part_;  ///< of the body, that is being sent
  bool has_asked_ = false;
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace

struct HttpServer::State {
  std::unique_ptr<Handler> handler;
  asio::io_context io;
  tcp::acceptor acceptor{io};
  asio::steady_timer pause{io};
  Workers workers;
  std::list<std::weak_ptr<Connection>> connections;
  std::thread thread;

  /// Silent clients must not lock the others out, so the oldest of them makes room.
  bool make_room() {
    connections.remove_if([](const auto& connection) { return connection.expired(); });
    for (auto each = connections.begin(); connections.size() >= kMostConnections && each != connections.end();
         ++each) {
      if (const auto connection = each->lock(); connection && !connection->has_asked()) {
        connection->close();
        connections.erase(each);
        break;
      }
    }
    return connections.size() < kMostConnections;
  }

  void accept() {
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      if (!error && make_room()) {
        const auto connection = std::make_shared<Connection>(std::move(socket));
        connections.push_back(connection);
        connection->start(workers, *handler);
      }
      // Out of descriptors, it would fail again at once.
      pause.expires_after(std::chrono::milliseconds(error ? 100 : 0));
      pause.async_wait([this](error_code) { accept(); });
    });
  }
};

HttpServer::HttpServer(const std::string& address, std::uint16_t port, std::unique_ptr<Handler> handler)
    : state_(std::make_unique<State>()) {
  state_->handler = std::move(handler);
  try {
    state_->acceptor = tcp::acceptor(state_->io, tcp::endpoint(asio::ip::make_address(address), port));
  } catch (const boost::system::system_error& error) {
    throw Error("cannot listen on {}, port {}: {}", address, port, error.code().message());
  }
  state_->accept();
  state_->thread = std::thread([this] { state_->io.run(); });
}

HttpServer::~HttpServer() {
  state_->io.stop();
  state_->thread.join();
  for (const auto& each : state_->connections) {
    if (const auto connection = each.lock()) connection->abandon();
  }
}

}  // namespace hostwalk::web

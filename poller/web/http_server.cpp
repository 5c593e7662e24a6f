#include "poller/web/http_server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <thread>

#include "common/error.hpp"

namespace hostwalk::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Handler = std::function<Response(const Request&)>;

constexpr std::size_t kMostConnections = 64;
constexpr std::chrono::seconds kTimeToAsk(10);
constexpr std::chrono::seconds kTimeToRead(60);

/// One request and its answer. All but the handler runs on the server's one I/O thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(tcp::socket socket) : socket_(std::move(socket)), timer_(socket_.get_executor()) {}

  void start(asio::thread_pool& workers, const Handler& handle) {
    allow(kTimeToAsk);
    http::async_read(socket_, buffer_, parser_,
                     [self = shared_from_this(), &workers, &handle](error_code error, std::size_t) {
                       if (error) {
                         self->answer({400, "bad request\n"});
                         return;
                       }
                       self->timer_.cancel();
                       self->has_asked_ = true;
                       asio::post(workers, [self, &handle] {
                         Response response = handle(self->request());
                         asio::post(
                             self->timer_.get_executor(),
                             [self, made = std::move(response)]() mutable { self->answer(std::move(made)); });
                       });
                     });
  }

  bool has_asked() const { return has_asked_; }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  Request request() const {
    const auto& message = parser_.get();
    const std::string target(message.target());
    return {std::string(message.method_string()), target.substr(0, target.find('?')),
            std::string(message[http::field::host]), std::string(message[http::field::authorization])};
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
    response_.keep_alive(false);
    response_.content_length(response.body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(response.body);
    allow(kTimeToRead);
    http::async_write(socket_, response_,
                      [self = shared_from_this()](error_code, std::size_t) { self->close(); });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  boost::beast::flat_buffer buffer_{16'384};
  http::request_parser<http::empty_body> parser_;  // it takes headers of up to 8 KiB
  http::response<http::string_body> response_;
  bool has_asked_ = false;
};

}  // namespace

struct HttpServer::State {
  Handler handle;
  asio::io_context io;
  tcp::acceptor acceptor{io};
  asio::steady_timer pause{io};
  asio::thread_pool workers{2};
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
        connection->start(workers, handle);
      }
      // Out of descriptors, it would fail again at once.
      pause.expires_after(std::chrono::milliseconds(error ? 100 : 0));
      pause.async_wait([this](error_code) { accept(); });
    });
  }
};

HttpServer::HttpServer(const std::string& address, std::uint16_t port, Handler handle)
    : state_(std::make_unique<State>()) {
  state_->handle = std::move(handle);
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
}

}  // namespace hostwalk::web

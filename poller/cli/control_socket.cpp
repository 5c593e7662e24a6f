#include "poller/cli/control_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <filesystem>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/report.hpp"

namespace hostwalk::cli {
namespace {

constexpr std::size_t kLongestMessage = 1 << 20;

std::string socket_path(const std::string& database) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(database)).string() + "-socket";
}

/// Calls bind() or connect(), and returns errno or 0. An address holds only 107 bytes, so it goes through a
/// descriptor of the folder.
int reach(int (*call)(int, const sockaddr*, socklen_t), const Descriptor& socket,
          const std::filesystem::path& path) {
  const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return errno;
  const std::string name = fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  name.copy(address.sun_path, name.size());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

void limit_waits(const Descriptor& socket, time_t seconds) {
  const timeval limit{seconds};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
}

void send_words(const Descriptor& socket, const Words& words) {
  const std::string message = json_texts(words);
  send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL);
  shutdown(socket.get(), SHUT_WR);
}

Words receive_words(const Descriptor& socket) {
  return parse_json_texts(read_descriptor(socket.get(), kLongestMessage).bytes);
}

}  // namespace

ControlServer::ControlServer(const std::string& database, Handler handle)
    : path_(socket_path(database)),
      handle_(std::move(handle)),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  struct stat file{};
  stat(database.c_str(), &file);
  // One that a killed poller left. Linux gives the new file the socket's own mode, less the umask.
  std::error_code ignored;
  if (std::filesystem::is_socket(path_, ignored)) unlink(path_.c_str());
  fchmod(listener_.get(), file.st_mode & (S_IWUSR | S_IWGRP));
  if (const int error = reach(bind, listener_, path_);
      error != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
    log::warning("cannot make {}: {}; `silence` and `db forget` work only while this poller is stopped",
                 path_, errno_text(error != 0 ? error : errno));
    return;
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

ControlServer::~ControlServer() {
  if (!thread_.joinable()) return;
  unlink(path_.c_str());
  thread_.request_stop();
  shutdown(listener_.get(), SHUT_RDWR);  // which ends accept()
}

void ControlServer::serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client) {
      // Out of descriptors, it would fail again at once.
      if (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
      continue;
    }
    limit_waits(client, 2);
    try {
      send_words(client, {"done", handle_(receive_words(client), stop)});
    } catch (const UsageError& error) {
      send_words(client, {"usage", error.what()});
    } catch (const std::exception& error) {
      send_words(client, {"error", error.what()});
    }
  }
}

std::optional<std::string> ask_poller(const std::string& database, const Words& request) {
  const Descriptor poller(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  constexpr time_t kPatienceSeconds = 60;
  limit_waits(poller, kPatienceSeconds);
  const int error = reach(connect, poller, socket_path(database));
  if (error == EACCES) throw Error("only those who may write to {} can change it; try sudo", database);
  if (error != 0) return std::nullopt;
  send_words(poller, request);
  const Words reply = receive_words(poller);
  if (reply.size() != 2)
    throw Error("the poller did not confirm the change; see its log, and check whether it was made");
  if (reply[0] == "usage") throw UsageError("{}", reply[1]);
  if (reply[0] != "done") throw Error("{}", reply[1]);
  return reply[1];
}

}  // namespace hostwalk::cli

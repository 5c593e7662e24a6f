#include "agent/linux/exec_events.hpp"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "common/error.hpp"

namespace hostwalk::agent {
namespace {

// The values of proc_event::what. Newer kernel headers have moved the enum, so its names are not used.
constexpr std::uint32_t kAcknowledgement = 0, kExec = 2;
constexpr std::size_t kEventOffset = NLMSG_HDRLEN + sizeof(cn_msg);

struct alignas(nlmsghdr) ConnectorMessage : std::array<char, 256> {};

/// Nothing once there are no more. Events that did not fit the socket are lost, which costs only their
/// commands.
std::optional<proc_event> receive_event(mnl_socket* socket) {
  ConnectorMessage message{};
  while (mnl_socket_recvfrom(socket, message.data(), message.size()) < 0) {
    if (errno != ENOBUFS && errno != EINTR) return std::nullopt;
  }
  proc_event event{};
  std::memcpy(&event, &message[kEventOffset], sizeof event);
  return event;
}

/// Has the kernel drop the events for forks and exits, which are two of every three.
void receive_only(int socket, std::uint32_t what) {
  std::array<sock_filter, 4> program{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, kEventOffset},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, htonl(what)},
                                      {BPF_RET | BPF_K, 0, 0, UINT32_MAX},
                                      {BPF_RET | BPF_K, 0, 0, 0}}};
  const sock_fprog filter{program.size(), program.data()};
  setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

}  // namespace

ExecEvents::ExecEvents()
    : socket_(mnl_socket_open2(NETLINK_CONNECTOR, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close) {
  if (!socket_ || mnl_socket_bind(socket_.get(), CN_IDX_PROC, MNL_SOCKET_AUTOPID) < 0)
    throw Error("{}", errno == EPERM ? "they need CAP_NET_ADMIN" : "netlink: " + errno_text(errno));
  const int fd = mnl_socket_get_fd(socket_.get());
  receive_only(fd, kAcknowledgement);

  ConnectorMessage buffer{};
  nlmsghdr* const message = mnl_nlmsg_put_header(buffer.data());
  message->nlmsg_type = NLMSG_DONE;
  const std::uint32_t operation = PROC_CN_MCAST_LISTEN;
  auto* const request =
      static_cast<cn_msg*>(mnl_nlmsg_put_extra_header(message, sizeof(cn_msg) + sizeof operation));
  request->id = {CN_IDX_PROC, CN_VAL_PROC};
  request->len = sizeof operation;
  std::memcpy(&buffer[kEventOffset], &operation, sizeof operation);
  // The kernel has answered by the time that the call returns, unless we are in a namespace of our own.
  const bool was_sent = mnl_socket_sendto(socket_.get(), message, message->nlmsg_len) >= 0;
  const auto answer = was_sent ? receive_event(socket_.get()) : std::nullopt;
  if (!answer) throw Error("the kernel does not send them here, as in a container");
  if (answer->event_data.ack.err != 0) throw Error("they need CAP_NET_ADMIN");

  receive_only(fd, kExec);
  const int buffer_bytes = 4 << 20;
  setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes, sizeof buffer_bytes);
}

void ExecEvents::drain(const std::function<void(int pid)>& visit) {
  while (const auto event = receive_event(socket_.get())) {
    if (static_cast<std::uint32_t>(event->what) == kExec) visit(event->event_data.exec.process_tgid);
  }
}

}  // namespace hostwalk::agent

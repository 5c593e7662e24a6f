#include "agent/linux/exit_records.hpp"

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

// From <linux/acct.h>.
constexpr unsigned kForkedWithoutExec = 0x01;
constexpr unsigned kLastOfGroup = 0x20;

struct alignas(nlmsghdr) Buffer : std::array<char, 8192> {};

const nlattr* find_attribute(const void* payload, std::size_t length, std::uint16_t type) {
  const auto* const end = static_cast<const char*>(payload) + length;
  for (const auto* attribute = static_cast<const nlattr*>(payload);
       mnl_attr_ok(attribute, static_cast<int>(end - reinterpret_cast<const char*>(attribute)));
       attribute = mnl_attr_next(attribute)) {
    if (mnl_attr_get_type(attribute) == type) return attribute;
  }
  return nullptr;
}

const nlattr* find_attribute(const nlmsghdr& message, std::uint16_t type) {
  if (mnl_nlmsg_get_payload_len(&message) < GENL_HDRLEN) return nullptr;
  return find_attribute(mnl_nlmsg_get_payload_offset(&message, GENL_HDRLEN),
                        mnl_nlmsg_get_payload_len(&message) - GENL_HDRLEN, type);
}

std::optional<ExitRecord> parse_record(const nlmsghdr& message) {
  const nlattr* const outer = find_attribute(message, TASKSTATS_TYPE_AGGR_PID);
  const nlattr* const inner = outer == nullptr
                                  ? nullptr
                                  : find_attribute(mnl_attr_get_payload(outer),
                                                   mnl_attr_get_payload_len(outer), TASKSTATS_TYPE_STATS);
  if (inner == nullptr) return std::nullopt;
  taskstats stats{};  // newer kernels add to its end
  std::memcpy(&stats, mnl_attr_get_payload(inner),
              std::min<std::size_t>(sizeof stats, mnl_attr_get_payload_len(inner)));
  const auto sampled_ns = static_cast<std::int64_t>(stats.ac_utime + stats.ac_stime) * 1000;
  return ExitRecord{.pid = static_cast<int>(stats.ac_tgid),
                    .parent = static_cast<int>(stats.ac_ppid),
                    .uid = stats.ac_uid,
                    .name = std::string(stats.ac_comm, strnlen(stats.ac_comm, sizeof stats.ac_comm)),
                    .is_first_thread = stats.ac_pid == stats.ac_tgid,
                    .is_last_thread = (stats.ac_flag & kLastOfGroup) != 0,
                    .never_ran_exec = (stats.ac_flag & kForkedWithoutExec) != 0,
                    .cpu_ns = stats.cpu_run_virtual_total != 0
                                  ? static_cast<std::int64_t>(stats.cpu_run_virtual_total)
                                  : sampled_ns};
}

/// Sends a command with one attribute, and visits what comes before the kernel's acknowledgement.
void request(mnl_socket* socket, std::uint16_t family, std::uint8_t command, std::uint16_t attribute,
             const void* value, std::size_t length, const std::function<void(const nlmsghdr&)>& visit) {
  Buffer buffer{};
  nlmsghdr* const message = mnl_nlmsg_put_header(buffer.data());
  message->nlmsg_type = family;
  message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
  *static_cast<genlmsghdr*>(mnl_nlmsg_put_extra_header(message, sizeof(genlmsghdr))) = {.cmd = command,
                                                                                        .version = 1};
  mnl_attr_put(message, attribute, length, value);
  int error = mnl_socket_sendto(socket, message, message->nlmsg_len) < 0 ? errno : 0;
  while (error == 0) {
    if (mnl_socket_recvfrom(socket, buffer.data(), buffer.size()) < 0) {
      error = errno;
    } else if (message->nlmsg_type != NLMSG_ERROR) {
      visit(*message);
    } else if (error = -static_cast<const nlmsgerr*>(mnl_nlmsg_get_payload(message))->error; error == 0) {
      return;
    }
  }
  if (error == EPERM) throw Error("it needs CAP_NET_ADMIN");
  throw Error("the kernel does not offer it here, as in a container ({})", errno_text(error));
}

}  // namespace

ExitRecords::ExitRecords()
    : socket_(mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close) {
  if (!socket_ || mnl_socket_bind(socket_.get(), 0, MNL_SOCKET_AUTOPID) < 0)
    throw Error("netlink: {}", errno_text(errno));
  std::uint16_t family = 0;
  request(socket_.get(), GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME,
          sizeof TASKSTATS_GENL_NAME, [&](const nlmsghdr& message) {
            if (const nlattr* const id = find_attribute(message, CTRL_ATTR_FAMILY_ID))
              family = mnl_attr_get_u16(id);
          });

  // Our own record shows whether records name their process, and where we expect it.
  const std::uint32_t self = getpid();
  bool names_process = false;
  request(socket_.get(), family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_PID, &self, sizeof self,
          [&](const nlmsghdr& message) {
            const auto record = parse_record(message);
            names_process = record && record->pid == getpid();
          });
  if (!names_process)
    throw Error("this kernel's records do not name a thread's process; that takes Linux 5.19");

  // Room for some ten thousand records between two drains. The kernel uses only what it needs.
  const int buffer_bytes = 8 << 20;
  setsockopt(mnl_socket_get_fd(socket_.get()), SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes,
             sizeof buffer_bytes);
  std::string cpus(trim(read_file("/sys/devices/system/cpu/possible", 256).bytes));
  if (cpus.empty()) cpus = fmt::format("0-{}", sysconf(_SC_NPROCESSORS_CONF) - 1);
  request(socket_.get(), family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus.c_str(),
          cpus.size() + 1, [](const nlmsghdr&) {});
}

void ExitRecords::drain(const std::function<void(const ExitRecord&)>& visit) {
  Buffer buffer;
  while (true) {
    if (mnl_socket_recvfrom(socket_.get(), buffer.data(), buffer.size()) >= 0) {
      if (const auto record = parse_record(*reinterpret_cast<const nlmsghdr*>(buffer.data()))) visit(*record);
    } else if (errno == ENOBUFS) {
      log::warn_once(
          "taskstats overflow",
          "processes exited faster than their records could be read; the CPU of those shows as (other)");
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace hostwalk::agent

#include "agent/linux/exit_records.hpp"

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

// From <linux/acct.h>.
constexpr unsigned kForkedWithoutExec = 0x01;
constexpr unsigned kLastOfGroup = 0x20;

/// Where the fields of `struct taskstats` are, in bytes. <linux/taskstats.h> is no guide, as it describes the
/// kernel of the machine that builds the agent, which may lack fields or have them elsewhere.
namespace offset {
constexpr std::size_t version = 0, ac_exitcode = 4, ac_flag = 8, cpu_count = 16, cpu_delay_total = 24,
                      cpu_run_virtual_total = 72, ac_comm = 80, ac_uid = 120, ac_pid = 128, ac_ppid = 132,
                      ac_utime = 152, ac_stime = 160, hiwater_rss = 200, read_bytes = 248, write_bytes = 256,
                      cancelled_write_bytes = 264, ac_tgid = 368, ac_tgetime = 376, end = 384;
}  // namespace offset

template <typename T>
T field_at(std::span<const char> stats, std::size_t place) {
  T value{};
  if (place + sizeof value <= stats.size()) std::memcpy(&value, &stats[place], sizeof value);
  return value;
}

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

/// The `struct taskstats` of a thread in a message; empty if there is none.
std::span<const char> stats_in(const nlmsghdr& message) {
  const nlattr* const outer = find_attribute(message, TASKSTATS_TYPE_AGGR_PID);
  const nlattr* const inner = outer == nullptr
                                  ? nullptr
                                  : find_attribute(mnl_attr_get_payload(outer),
                                                   mnl_attr_get_payload_len(outer), TASKSTATS_TYPE_STATS);
  if (inner == nullptr) return {};
  return {static_cast<const char*>(mnl_attr_get_payload(inner)), mnl_attr_get_payload_len(inner)};
}

/// Writes a command with one attribute.
nlmsghdr* put_command(Buffer& buffer, std::uint16_t family, std::uint8_t command, std::uint16_t attribute,
                      const void* value, std::size_t length) {
  nlmsghdr* const message = mnl_nlmsg_put_header(buffer.data());
  message->nlmsg_type = family;
  message->nlmsg_flags = NLM_F_REQUEST;
  *static_cast<genlmsghdr*>(mnl_nlmsg_put_extra_header(message, sizeof(genlmsghdr))) = {.cmd = command,
                                                                                        .version = 1};
  mnl_attr_put(message, attribute, length, value);
  return message;
}

/// Sends a command, and visits what comes before the kernel's acknowledgement.
void request(mnl_socket* socket, std::uint16_t family, std::uint8_t command, std::uint16_t attribute,
             const void* value, std::size_t length, const std::function<void(const nlmsghdr&)>& visit) {
  Buffer buffer{};
  nlmsghdr* const message = put_command(buffer, family, command, attribute, value, length);
  message->nlmsg_flags |= NLM_F_ACK;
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

std::optional<ExitRecord> parse_taskstats(std::span<const char> stats) {
  if (stats.size() < offset::end) return std::nullopt;
  const auto wide = [&](std::size_t place) { return field_at<std::int64_t>(stats, place); };
  const auto flags = field_at<std::uint8_t>(stats, offset::ac_flag);
  const int pid = field_at<std::int32_t>(stats, offset::ac_tgid);
  const char* const name = &stats[offset::ac_comm];
  // The scheduler's exact count is there only in kernels that are built with delay accounting.
  const std::int64_t exact_ns = wide(offset::cpu_run_virtual_total);
  const std::int64_t sampled_ns = (wide(offset::ac_utime) + wide(offset::ac_stime)) * 1000;
  return ExitRecord{
      .pid = pid,
      .parent = field_at<std::int32_t>(stats, offset::ac_ppid),
      .uid = field_at<std::uint32_t>(stats, offset::ac_uid),
      .name = std::string(name, strnlen(name, TS_COMM_LEN)),
      .is_first_thread = field_at<std::int32_t>(stats, offset::ac_pid) == pid,
      .is_last_thread = (flags & kLastOfGroup) != 0,
      .never_ran_exec = (flags & kForkedWithoutExec) != 0,
      .cpu_ns = exact_ns != 0 ? exact_ns : sampled_ns,
      .process_age_ns = wide(offset::ac_tgetime) * 1000,
      .thread = field_at<std::int32_t>(stats, offset::ac_pid),
      .counters = {{wide(offset::read_bytes), wide(offset::write_bytes), wide(offset::cancelled_write_bytes)},
                   wide(offset::cpu_delay_total)},
      .was_killed = field_at<std::uint32_t>(stats, offset::ac_exitcode) == SIGKILL,
      .peak_rss_kib = wide(offset::hiwater_rss)};
}

void check_taskstats_layout(std::span<const char> stats, int pid) {
  const int version = field_at<std::uint16_t>(stats, offset::version);
  if (version < 12)
    throw Error("this kernel's records do not name a thread's process; that takes Linux 5.19");
  const auto ids_match = field_at<std::int32_t>(stats, offset::ac_tgid) == pid &&
                         field_at<std::int32_t>(stats, offset::ac_pid) == pid;
  if (ids_match && stats.size() >= offset::end) return;
  if (version == 15) {
    throw Error(
        "this kernel has taskstats version 15, of early Linux 6.14, which moved the fields of its "
        "records; later releases of 6.14 moved them back");
  }
  throw Error("this kernel's records (taskstats version {}) have a layout that the agent does not know",
              version);
}

ExitRecords::Socket ExitRecords::open_socket() {
  Socket socket(mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close);
  if (!socket || mnl_socket_bind(socket.get(), 0, MNL_SOCKET_AUTOPID) < 0)
    throw Error("netlink: {}", errno_text(errno));
  return socket;
}

ExitRecords::ExitRecords() : socket_(open_socket()), questions_(open_socket()) {
  request(socket_.get(), GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME,
          sizeof TASKSTATS_GENL_NAME, [&](const nlmsghdr& message) {
            if (const nlattr* const id = find_attribute(message, CTRL_ATTR_FAMILY_ID))
              family_ = mnl_attr_get_u16(id);
          });

  // The kernel's record of this very process shows whether the fields are where we expect them.
  const std::uint32_t self = getpid();
  request(socket_.get(), family_, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_PID, &self, sizeof self,
          [&](const nlmsghdr& message) {
            check_taskstats_layout(stats_in(message), getpid());
            has_waits_ = field_at<std::int64_t>(stats_in(message), offset::cpu_count) > 0;
          });

  // Room for some ten thousand records between two drains. The kernel uses only what it needs.
  const int buffer_bytes = 8 << 20;
  setsockopt(mnl_socket_get_fd(socket_.get()), SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes,
             sizeof buffer_bytes);
  std::string cpus(trim(read_file("/sys/devices/system/cpu/possible", 256).bytes));
  if (cpus.empty()) cpus = fmt::format("0-{}", sysconf(_SC_NPROCESSORS_CONF) - 1);
  request(socket_.get(), family_, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus.c_str(),
          cpus.size() + 1, [](const nlmsghdr&) {});
  check_that_records_arrive();
}

/// The kernel accepts a listener in any network namespace, but sends its records to the first one only. So
/// this ends a thread, and waits for its record.
void ExitRecords::check_that_records_arrive() {
  std::thread([] {}).join();
  const auto give_up_at = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  bool arrived = false;
  do {
    pollfd socket{mnl_socket_get_fd(socket_.get()), POLLIN};
    poll(&socket, 1, 50);
    drain([&](const ExitRecord& record) { arrived |= record.pid == getpid(); });
  } while (!arrived && std::chrono::steady_clock::now() < give_up_at);
  if (!arrived)
    throw Error("its records do not arrive; the kernel sends them to the host's network namespace only");
}

std::optional<ThreadCounters> ExitRecords::read_thread(int thread) {
  Buffer buffer;
  const nlmsghdr* const message =
      put_command(buffer, family_, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_PID, &thread, sizeof thread);
  if (mnl_socket_sendto(questions_.get(), message, message->nlmsg_len) < 0 ||
      mnl_socket_recvfrom(questions_.get(), buffer.data(), buffer.size()) < 0 ||
      message->nlmsg_type == NLMSG_ERROR)
    return std::nullopt;
  const auto record = parse_taskstats(stats_in(*message));
  return record ? std::optional(record->counters) : std::nullopt;
}

void ExitRecords::drain(const std::function<void(const ExitRecord&)>& visit) {
  Buffer buffer;
  while (true) {
    if (mnl_socket_recvfrom(socket_.get(), buffer.data(), buffer.size()) >= 0) {
      if (const auto record = parse_taskstats(stats_in(*reinterpret_cast<const nlmsghdr*>(buffer.data()))))
        visit(*record);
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

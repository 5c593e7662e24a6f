#include "poller/snmp/pause_watch.hpp"

#include <ctime>

#include "common/duration.hpp"
#include "common/file.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::snmp {
namespace {

constexpr std::chrono::milliseconds kTick{100};
constexpr std::chrono::milliseconds kShortestPause{400};
constexpr std::chrono::milliseconds kShortestLoggedPause{2000};

std::int64_t clock_ms(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

}  // namespace

usage::Moment own_clocks() {
  static const std::uint64_t boot = stable_hash(read_file("/proc/sys/kernel/random/boot_id", 64).bytes);
  return {boot, clock_ms(CLOCK_BOOTTIME), clock_ms(CLOCK_REALTIME)};
}

PauseWatch::PauseWatch(const boost::asio::any_io_executor& executor) : timer_(executor) { tick_after({}); }

std::chrono::milliseconds PauseWatch::total() {
  const usage::Moment now = own_clocks();
  const usage::Moment before = last_running_.value_or(now);
  last_running_ = now;
  // In a paused virtual machine the steady clock may stand still, and only the wall clock shows the gap.
  const std::chrono::milliseconds gap(
      std::max(now.steady_ms - before.steady_ms, now.wall_ms - before.wall_ms));
  if (gap >= kShortestPause) total_ += gap;
  if (gap >= kShortestLoggedPause) {
    log::warning("the poller was paused for {}, or its clock was set forward; this counts against no host",
                 format_duration(std::chrono::round<std::chrono::seconds>(gap)));
  }
  return total_;
}

void PauseWatch::tick_after(std::chrono::milliseconds delay) {
  timer_.expires_after(delay);
  timer_.async_wait([this](boost::system::error_code cancelled) {
    if (cancelled) return;
    total();
    tick_after(kTick);
  });
}

}  // namespace hostwalk::snmp

// A library for LD_PRELOAD that changes a program's wall clock, and nothing else. WALL_CLOCK_SHIFT moves it
// by so many seconds, and WALL_CLOCK_STOPPED_AT holds it at a Unix time.
//
// libfaketime does not serve here. It stops Asio's timers when they are due at once. Also, a program that is
// killed leaves a semaphore named after its PID, on which `faketime` fails when it is given that PID later.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

namespace {

std::time_t seconds_in(const char* variable) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

const std::time_t shift = seconds_in("WALL_CLOCK_SHIFT");
const std::time_t stopped_at = seconds_in("WALL_CLOCK_STOPPED_AT");
const auto real_clock_gettime = reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* now) {
  // A sanitizer's allocator reads the clock before this library is initialised.
  if (real_clock_gettime == nullptr) return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
  const int result = real_clock_gettime(clock, now);
  if (clock != CLOCK_REALTIME) return result;
  now->tv_sec += shift;
  if (stopped_at != 0) *now = {stopped_at, 0};
  return result;
}

extern "C" int gettimeofday(timeval* now, void* /*obsolete_zone*/) {
  timespec exact{};
  const int result = clock_gettime(CLOCK_REALTIME, &exact);
  *now = {exact.tv_sec, exact.tv_nsec / 1000};
  return result;
}

extern "C" std::time_t time(std::time_t* copy) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (copy != nullptr) *copy = now.tv_sec;
  return now.tv_sec;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

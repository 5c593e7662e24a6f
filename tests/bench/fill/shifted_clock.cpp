// A library for LD_PRELOAD that moves a program's wall clock by CLOCK_SHIFT seconds, and nothing else.
// libfaketime stops Asio's timers when they are due at once.
#include <dlfcn.h>

#include <cstdlib>
#include <ctime>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* now) {
  static const auto real = reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  static const char* const text = std::getenv("CLOCK_SHIFT");
  static const long shift = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  const int result = real(clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += shift;
  return result;
}

extern "C" std::time_t time(std::time_t* copy) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (copy != nullptr) *copy = now.tv_sec;
  return now.tv_sec;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

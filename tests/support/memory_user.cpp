// Holds known amounts of each kind of memory when it ends, for the tests of `measure`.
//
//   parts    64 MiB of heap, 8 of static data, 2 of stack, and 4 that are shared
//   thread   a thread fills 3 MiB of its stack and 16 of heap, after the first thread has ended
//   crowd    32 MiB of heap, and one of 20 threads calls exit()
//   grow     16 MiB more after 1.5 s; then nothing until 3.5 s
//   spike    has had 64 MiB, and gave them back
//   count, leave-and-count   exits with the number of SIGRTMIN that come; the latter in a group of its own
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMib = 1 << 20;
std::array<char, 8 * kMib> static_data;
void* volatile kept;

void fill(void* start, std::size_t mib) { kept = std::memset(start, 1, mib * kMib); }

void fill_heap(std::size_t mib) { fill(std::malloc(mib * kMib), mib); }

template <std::size_t Mib>
[[noreturn]] void exit_on_full_stack() {
  std::array<char, Mib * kMib> local;
  fill(local.data(), Mib);
  _exit(0);
}

int count_signals() {
  sigset_t counted;
  sigemptyset(&counted);
  sigaddset(&counted, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &counted, nullptr);
  std::fputs("ready\n", stderr);
  int count = 0;
  for (timespec patience{30, 0}; sigtimedwait(&counted, nullptr, &patience) > 0; patience = {1, 0}) ++count;
  return count;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view job = argc > 1 ? argv[1] : "";
  if (job == "leave-and-count") setpgid(0, 0);
  if (job.ends_with("count")) return count_signals();
  if (job == "parts") {
    fill_heap(64);
    fill(static_data.data(), 8);
    fill(mmap(nullptr, 4 * kMib, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 4);
    exit_on_full_stack<2>();
  } else if (job == "thread") {
    std::thread([] {
      std::this_thread::sleep_for(200ms);
      fill_heap(16);
      exit_on_full_stack<3>();
    }).detach();
    pthread_exit(nullptr);
  } else if (job == "crowd") {
    for (int i = 0; i < 19; ++i) std::thread(pause).detach();
    fill_heap(32);
    std::thread(_exit, 0).join();
  } else if (job == "grow") {
    std::this_thread::sleep_for(1500ms);
    fill_heap(16);
    std::this_thread::sleep_for(2s);
  } else if (job == "spike") {
    fill_heap(64);
    std::free(kept);
  }
}

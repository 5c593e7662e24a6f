// Processes for tests and benchmarks to find. All of them end with their parent, or after ten minutes.
//
//   busy NAME PERCENT              uses that share of a core
//   short NAME COUNT MS [THREADS]  on SIGUSR1, runs children "NAME-kid" in turn, that each use MS
//   idle NAME COUNT NAMES          has COUNT sleeping children under NAMES names
//   shared NAME COUNT MIB          is COUNT processes that share that much memory
//   threaded NAME MS               has a thread use MS; on SIGUSR1, uses as much itself and exits
//   job NAME MS UID EUID           takes those users and uses MS; on SIGUSR1, exits
//   worker NAME MS UID             on SIGUSR1, forks a copy that becomes that user, uses MS and exits
//   storm NAME COUNT               starts /bin/true COUNT times a second
//   zombie NAME                    has a child "NAME-kid" that is never waited for
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void spin_until(double thread_seconds) {
  while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < thread_seconds) {
    for (volatile int i = 0; i < 5000;) i = i + 1;
  }
}

void become(const std::string& name) {
  prctl(PR_SET_NAME, name.c_str());
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(600);
}

[[noreturn]] void rest() {
  while (true) pause();
}

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

[[noreturn]] void keep_busy(double share) {
  const double start = seconds_on(CLOCK_MONOTONIC);
  const double used_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  say("ready");
  while (true) {
    spin_until(used_before + (seconds_on(CLOCK_MONOTONIC) - start) * share);
    std::this_thread::sleep_for(std::chrono::milliseconds(7));
  }
}

void await_go() {
  sigset_t go;
  sigemptyset(&go);
  sigaddset(&go, SIGUSR1);
  sigprocmask(SIG_BLOCK, &go, nullptr);
  say("ready");
  sigwaitinfo(&go, nullptr);
}

[[noreturn]] void work_twice(double seconds) {
  std::thread(spin_until, seconds).join();
  await_go();
  spin_until(seconds);
  _exit(0);
}

[[noreturn]] void work_as(const std::string& name, double seconds, uid_t real, uid_t effective) {
  if ((real != 0 || effective != 0) && setreuid(real, effective) != 0) _exit(1);
  become(name);  // a change of user clears the signal for the parent's death
  spin_until(seconds);
  await_go();
  _exit(0);
}

[[noreturn]] void fork_worker(double seconds, uid_t user) {
  await_go();
  if (fork() == 0) {
    if (setuid(user) != 0) _exit(1);
    spin_until(seconds);
    _exit(0);
  }
  wait(nullptr);
  _exit(0);
}

[[noreturn]] void run_short_children(const std::string& name, int count, double seconds, int threads) {
  await_go();
  for (int i = 0; i < count; ++i) {
    if (fork() == 0) {
      become(name + "-kid");
      for (int thread = 0; thread < threads; ++thread) {
        std::thread([&] {
          prctl(PR_SET_NAME, "thread");
          spin_until(seconds / threads);
        }).join();
      }
      if (threads == 0) spin_until(seconds);
      _exit(0);
    }
    wait(nullptr);
  }
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  say("children used " +
      std::to_string((used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1'000'000 + used.ru_utime.tv_usec +
                     used.ru_stime.tv_usec) +
      " us");
  rest();
}

[[noreturn]] void keep_starting(int per_second) {
  std::signal(SIGCHLD, SIG_IGN);
  std::string program = "/bin/true";
  const std::array<char*, 2> words{program.data(), nullptr};
  say("ready");
  for (auto next = std::chrono::steady_clock::now();;
       next += std::chrono::microseconds(1'000'000 / per_second)) {
    std::this_thread::sleep_until(next);
    if (posix_spawn(nullptr, words[0], nullptr, nullptr, words.data(), &words[1]) != 0) _exit(1);
  }
}

/// Forks children that call prepare(number) and then sleep.
template <typename Prepare>
[[noreturn]] void keep_children(int count, Prepare prepare) {
  std::array<int, 2> ready{};
  if (pipe(ready.data()) != 0) _exit(1);
  for (int i = 0; i < count; ++i) {
    const pid_t pid = fork();
    if (pid < 0) _exit(1);
    if (pid > 0) continue;
    prepare(i);
    close(ready[1]);
    rest();
  }
  close(ready[1]);
  char none = 0;
  if (read(ready[0], &none, 1) == 0) say("ready");
  rest();
}

[[noreturn]] void share_memory(const std::string& name, int count, std::size_t bytes) {
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memset(pages, 1, bytes);
  keep_children(count - 1, [&](int) { become(name); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.size() < 3) return 2;
  const std::string& name = words[2];
  const auto number = [&](std::size_t place) { return place < words.size() ? std::stoi(words[place]) : 0; };
  become(name);
  if (words[1] == "busy") keep_busy(number(3) / 100.0);
  if (words[1] == "short") run_short_children(name, number(3), number(4) / 1000.0, number(5));
  if (words[1] == "idle")
    keep_children(number(3), [&](int i) { become(name + "-" + std::to_string(i % number(4))); });
  if (words[1] == "shared") share_memory(name, number(3), static_cast<std::size_t>(number(4)) << 20);
  if (words[1] == "threaded") work_twice(number(3) / 1000.0);
  if (words[1] == "job") work_as(name, number(3) / 1000.0, number(4), number(5));
  if (words[1] == "worker") fork_worker(number(3) / 1000.0, number(4));
  if (words[1] == "storm") keep_starting(std::max(number(3), 1));
  if (words[1] != "zombie") return 2;
  keep_children(1, [&](int) {
    become(name + "-kid");
    _exit(0);
  });
}

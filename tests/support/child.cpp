#include "tests/support/child.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace hostwalk::test {
namespace {

namespace fs = std::filesystem;

bool can_bind(int type, int port) {
  const Descriptor probe(socket(AF_INET, type | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TempDir::TempDir() : path_("/tmp/hostwalk-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw Error("mkdtemp: {}", errno_text(errno));
  chmod(path_.c_str(), 0755);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view content) const {
  std::string path = *this / name;
  fs::create_directories(fs::path(path).parent_path());
  // In one step, as a running program may be reading it.
  std::ofstream(path + ".new", std::ios::binary) << content;
  fs::rename(path + ".new", path);
  return path;
}

std::string file_text(const std::string& path) { return read_file(path, 1 << 30).bytes; }

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds limit) {
  const auto start = std::chrono::steady_clock::now();
  while (!condition()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) return false;
    std::this_thread::sleep_for(waited < 200ms ? 2ms : 20ms);
  }
  return true;
}

int free_port() {
  // Below the range from which the kernel picks, so that no client takes it meanwhile.
  static std::mt19937 random(std::random_device{}());
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const int port = std::uniform_int_distribution(12'000, 32'000)(random);
    if (can_bind(SOCK_DGRAM, port) && can_bind(SOCK_STREAM, port)) return port;
  }
  throw Error("no free port");
}

Child::Child(const Words& command, const Words& environment, std::string_view input)
    : name_(command.front()) {
  const Words paths{files_.write("in", input), files_.write("out", ""), files_.write("err", "")};
  // getenv() takes the first.
  const Words variables = environment + Words{"PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
                                              "HOME=" + files_.path(),
                                              "LANG=C.UTF-8",
                                              "TZ=UTC",
                                              "MIBS=",
                                              "HOSTWALK_CONFIG=/dev/null",
                                              "SNMPCONFPATH=/dev/null",
                                              "SNMP_PERSISTENT_DIR=" + files_ / "snmp"};
  Words unique;
  for (const std::string& variable : variables) {
    const std::string key = variable.substr(0, variable.find('=') + 1);
    if (std::ranges::none_of(unique, [&](const std::string& taken) { return taken.starts_with(key); }))
      unique.push_back(variable);
  }
  const auto arguments = pointers(command);
  auto settings = pointers(unique);
  started_ = std::chrono::steady_clock::now();
  pid_ = fork();
  if (pid_ < 0) throw Error("fork: {}", errno_text(errno));
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int fd = 0; fd < 3; ++fd) dup2(open(paths[fd].c_str(), fd == 0 ? O_RDONLY : O_WRONLY | O_APPEND), fd);
  closefrom(3);
  environ = settings.data();
  execvp(arguments[0], arguments.data());
  _exit(127);
}

Child::~Child() {
  if (outcome_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::signal(int number) const {
  if (!outcome_) kill(pid_, number);
}

bool Child::has_ended() {
  int status = 0;
  rusage usage{};
  if (!outcome_ && wait4(pid_, &status, WNOHANG, &usage) == pid_) {
    const auto seconds = [](timeval time) {
      return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    outcome_ = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                out(),
                err(),
                seconds(usage.ru_utime) + seconds(usage.ru_stime),
                usage.ru_maxrss,
                std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()};
  }
  return outcome_.has_value();
}

Outcome Child::wait(std::chrono::milliseconds limit) {
  if (!outcome_) {
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    pollfd ended{process.get(), POLLIN};
    poll(&ended, 1, static_cast<int>(limit.count()));
  }
  if (!has_ended()) throw Error("{} did not end; it said:\n{}", name_, err());
  if (contains(outcome_->err, "Sanitizer") || contains(outcome_->err, "runtime error:"))
    throw Error("{}:\n{}", name_, outcome_->err);
  return *outcome_;
}

Outcome Child::stop(int signal_number) {
  signal(signal_number);
  return wait(30s);
}

void Child::await_log(std::string_view text, std::size_t times) {
  const auto has_said = [&] { return occurrences(err(), text) + occurrences(out(), text) >= times; };
  eventually([&] { return has_said() || has_ended(); }, 60s);
  if (!has_said()) throw Error("{} did not say '{}'; it said:\n{}{}", name_, text, out(), err());
}

double Child::cpu_seconds() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &time) != 0)
    throw Error("{} is gone; it said:\n{}", name_, err());
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

long Child::status_kib(std::string_view key) const {
  const std::string status = file_text(fmt::format("/proc/{}/status", pid_));
  return std::stol(status.substr(status.find(key) + key.size() + 1));
}

Outcome run(const Words& command, const Words& environment, std::string_view input) {
  return Child(command, environment, input).wait();
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace hostwalk::test

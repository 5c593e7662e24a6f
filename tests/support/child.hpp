#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace hostwalk::test {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

/// A folder that is removed with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  /// Also makes the folders on the way. Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

std::string file_text(const std::string& path);

/// Waits until `condition` holds, and says whether it did in time.
bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds limit = 20s);

/// A loopback port that is free for both UDP and TCP.
int free_port();

struct Outcome {
  int status = -1;  ///< the exit status, or 128 plus a signal
  std::string out, err;
  double cpu_seconds = 0;
  long peak_rss_kib = 0;
  double wall_seconds = 0;
};

/// A program that we started. It is killed when this goes, or when the test does. It gets none of the user's
/// hostwalk or SNMP configuration.
class Child {
 public:
  explicit Child(const Words& command, const Words& environment = {}, std::string_view input = {});
  Child(const Child&) = delete;
  ~Child();

  int pid() const { return pid_; }
  void signal(int number) const;
  bool has_ended();
  /// Throws if it takes longer than `limit`.
  Outcome wait(std::chrono::milliseconds limit = 120s);
  Outcome stop(int signal_number = SIGTERM);

  std::string out() const { return file_text(files_ / "out"); }
  std::string err() const { return file_text(files_ / "err"); }
  /// Throws, with what it has said, unless it says `text` soon, for the `times`th time.
  void await_log(std::string_view text, std::size_t times = 1);

  /// By the kernel's own count.
  double cpu_seconds() const;
  /// A line of /proc/PID/status, such as VmRSS.
  long status_kib(std::string_view key) const;

 private:
  TempDir files_;
  std::string name_;
  int pid_ = -1;
  std::chrono::steady_clock::time_point started_;
  std::optional<Outcome> outcome_;
};

Outcome run(const Words& command, const Words& environment = {}, std::string_view input = {});

std::size_t occurrences(std::string_view text, std::string_view part);

}  // namespace hostwalk::test

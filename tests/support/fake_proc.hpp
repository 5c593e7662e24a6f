#pragma once

#include "tests/support/child.hpp"

namespace hostwalk::test {

struct FakeProcess {
  int pid = 0;
  std::string name;
  Words command;
  std::int64_t cpu_cs = 0;
  std::int64_t children_cs = 0;
  std::int64_t rss_pages = 100;
  int parent = 1;
  char state = 'S';
  bool kernel_thread = false;
  std::int64_t start_cs = 50;
  int uid = 0;
  std::string cgroup = "0::/\n";
  std::int64_t swap_kib = 0;
  std::int64_t read_kib = 0, written_kib = 0, wait_cs = 0;
  int open_files = 1;
};

/// Folders that stand in for /proc and /sys. They start as a host with two CPUs, 16,000,000 kB and only init.
class FakeProc {
 public:
  FakeProc();

  void write(std::string_view name, std::string_view content) const {
    dir_.write("proc/" + std::string(name), content);
  }
  void write_sys(std::string_view name, std::string_view content) const {
    dir_.write("sys/" + std::string(name), content);
  }
  void remove(std::string_view name) const;
  void set(const FakeProcess& process) const;
  void set_uptime(std::int64_t seconds) const;
  /// Lines such as "MemTotal 100", in kB.
  void set_meminfo(const Words& lines) const;

  std::string proc() const { return dir_ / "proc"; }
  std::string sys() const { return dir_ / "sys"; }
  Words options() const { return {"--proc-root", proc(), "--sys-root", sys()}; }

 private:
  TempDir dir_;
};

}  // namespace hostwalk::test

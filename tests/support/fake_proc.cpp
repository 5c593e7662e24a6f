#include "tests/support/fake_proc.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace hostwalk::test {

FakeProc::FakeProc() {
  std::filesystem::create_directories(sys());
  set_uptime(1000);
  write("stat",
        "cpu  400 0 100 1500 0 0 0 0 0 0\ncpu0 300 0 100 600 0 0 0 0 0 0\ncpu1 100 0 0 900 0 0 0 0 0 0\n");
  write("cmdline", "root=/dev/vda\n");
  write("mounts", "");
  set_meminfo({"MemTotal 16000000", "MemFree 300000", "MemAvailable 13500000", "Buffers 1000",
               "Cached 13000000", "Shmem 2000", "SReclaimable 50000", "SwapTotal 0", "SwapFree 0"});
  set({.pid = 1, .name = "init", .command = {"/sbin/init"}, .cpu_cs = 10, .parent = 0});
}

void FakeProc::remove(std::string_view name) const {
  std::filesystem::remove_all(proc() + "/" + std::string(name));
}

void FakeProc::set(const FakeProcess& process) const {
  const std::string folder = std::to_string(process.pid) + "/";
  std::string command;
  for (const std::string& word : process.command) command += word + '\0';
  write(folder + "cmdline", command);
  write(folder + "status",
        fmt::format(
            "Name:\tx\nUid:\t{0}\t{0}\t{0}\t{0}\nVmSize:\t    9000 kB\nVmSwap:\t{1:8} kB\nThreads:\t1\n",
            process.uid, process.swap_kib));
  write(folder + "io", fmt::format("rchar: 1\nread_bytes: {}\nwrite_bytes: {}\ncancelled_write_bytes: 0\n",
                                   process.read_kib * 1024, process.written_kib * 1024));
  write(folder + "schedstat", fmt::format("1 {} 1\n", process.wait_cs * 10'000'000));
  for (int file = 0; file < process.open_files; ++file) write(fmt::format("{}fd/{}", folder, file), "");
  write(folder + "cgroup", process.cgroup);
  write(folder + "stat",
        fmt::format("{} ({}) {} {} 0 0 0 -1 {} 0 0 0 0 {} 0 {} 0 20 0 1 0 {} 1000000 {} 0 0\n", process.pid,
                    process.name, process.state, process.parent, process.kernel_thread ? 0x200000 : 0,
                    process.cpu_cs, process.children_cs, process.start_cs, process.rss_pages));
}

void FakeProc::set_uptime(std::int64_t seconds) const {
  write("uptime", fmt::format("{}.00 0.00\n", seconds));
}

void FakeProc::set_meminfo(const Words& lines) const {
  std::string text;
  for (const std::string& line : lines)
    text += fmt::format("{}:   {} kB\n", line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1));
  write("meminfo", text);
}

}  // namespace hostwalk::test

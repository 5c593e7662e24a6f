#include "tests/support/scripts.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "common/text.hpp"

namespace hostwalk::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPythonHelpers = R"(import os, signal, time
signal.alarm(300)
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(2000))
def busy(share):
    start, used = time.monotonic(), time.process_time()
    while True:
        spin(used + (time.monotonic() - start) * share - time.process_time())
        time.sleep(0.01)
def write(mib):
    with open(__file__ + '.out', 'wb') as out:
        for _ in range(mib): out.write(bytes(1 << 20))
        out.flush()
        os.fsync(out.fileno())
)";

/// Empty if the machine has no cgroup v2.
std::string folder_of_own_cgroup() {
  const std::string cgroups = file_text("/proc/self/cgroup");
  const std::size_t line = ("\n" + cgroups).find("\n0::");
  if (line == std::string::npos) return {};
  for (const std::string tree : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    if (fs::exists(tree + "/cgroup.controllers"))
      return tree + cgroups.substr(line + 3, cgroups.find('\n', line) - line - 3);
  }
  return {};
}

}  // namespace

ScriptFolder::ScriptFolder() { fs::permissions(path(), fs::perms::all); }

Words ScriptFolder::script(const std::string& name, std::string_view work) const {
  const std::string file = write(name, fmt::format("{}{}\n", kPythonHelpers, work));
  fs::permissions(file, fs::perms::others_read, fs::perm_options::add);
  return {"/usr/bin/python3", file};
}

Words ScriptFolder::waiting_script(const std::string& name, std::string_view work) const {
  return script(name, fmt::format(R"(signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print('ready', flush=True)
signal.sigwait([signal.SIGUSR1])
{}
print('done', flush=True)
signal.pause())",
                                  work));
}

Words as_user(int uid, const Words& command) {
  const std::string id = std::to_string(uid);
  return Words{"setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--pdeathsig", "KILL"} + command;
}

OwnCgroup::OwnCgroup() : name_(fmt::format("hostwalk-test-{}.service", getpid())) {
  const std::string parent = folder_of_own_cgroup();
  std::error_code refused;
  if (!parent.empty() && fs::create_directory(parent + "/" + name_, refused)) folder_ = parent + "/" + name_;
}

OwnCgroup::~OwnCgroup() {
  if (exists()) eventually([&] { return rmdir(folder_.c_str()) == 0; }, 5s);
}

Words OwnCgroup::running(const Words& command) const {
  return Words{"sh", "-c", R"(echo $$ >"$0/cgroup.procs" && exec "$@")", folder_} + command;
}

double written_kib_of(int pid) {
  const std::string counts = file_text(fmt::format("/proc/{}/io", pid));
  constexpr std::string_view kKey = "\nwrite_bytes: ";
  return std::stod(counts.substr(counts.find(kKey) + kKey.size())) / 1024;
}

}  // namespace hostwalk::test

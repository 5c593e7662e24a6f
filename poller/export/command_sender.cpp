#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "common/file.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/export/alert_delivery.hpp"

namespace hostwalk::exports {
namespace {

/// In a process group of its own, with none of our descriptors or signal settings.
pid_t start(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command.front().c_str(), &files, &attributes, pointers(command).data(),
                                 pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Error("{}", errno_text(error));
  return pid;
}

}  // namespace

Send send_to_command(std::vector<std::string> command) {
  return [command = std::move(command)](AlertList alerts, const std::atomic<bool>& cancelled) {
    const storage::Feed::Alert& alert = alerts.front();
    // On one line each, so that none can add a header to a mail. The rest of our environment may hold
    // secrets.
    std::vector<std::string> variables{"HOSTWALK_HOST=" + printable(alert.host.name),
                                       "HOSTWALK_ALERT=" + printable(alert.event.alert),
                                       fmt::format("HOSTWALK_STATE={}", state_of(alert)),
                                       "HOSTWALK_TEXT=" + printable(alert.event.text),
                                       "HOSTWALK_TIME=" + format_rfc3339(alert.time),
                                       fmt::format("HOSTWALK_ID={}", alert.id),
                                       fmt::format("HOSTWALK_SEVERITY={}", to_text(alert.event.severity))};
    for (const char* name : {"PATH", "HOME", "LANG", "TZ"}) {
      if (const std::string value = environment(name); !value.empty())
        variables.push_back(fmt::format("{}={}", name, value));
    }
    const pid_t pid = start(command, variables);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
      if (cancelled || std::chrono::steady_clock::now() > deadline) kill(-pid, SIGKILL);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    if (WIFSIGNALED(status)) throw Error("it was killed, or took over 30 s");
    if (WEXITSTATUS(status) != 0) throw Error("it exited with {}", WEXITSTATUS(status));
  };
}

}  // namespace hostwalk::exports

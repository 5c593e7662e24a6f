#include "agent/measure/supervisor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "agent/measure/witness.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long kEvents =
    PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

bool stops_a_job(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

class Supervisor {
 public:
  Supervisor(const Spec& spec, Recorder& recorder) : spec_(spec), recorder_(recorder) {
    sigfillset(&all_signals_);
  }

  Ending run(std::span<const std::string> command) {
    const Descriptor line = start(command);
    const Clock::time_point started = Clock::now();
    if (!is_traced_) {
      ending_.start_error = read_start_error(line);
      recorder_.executed(command_);
    }
    auto next_sample = spec_.period ? started + *spec_.period : Clock::time_point::max();
    while (!has_ended_) {
      const bool may_be_more = take_event();
      if (const auto now = Clock::now(); now >= next_sample && !has_ended_) {
        if (!is_traced_) recorder_.look_around();
        recorder_.take_timed_samples();
        next_sample = started + ((Clock::now() - started) / *spec_.period + 1) * *spec_.period;
      }
      await_signal(may_be_more ? Clock::now() : next_sample);
    }
    if (is_traced_) ending_.start_error = read_start_error(line);
    return ending_;
  }

 private:
  /// Returns a line to the child, on which it tells why the command did not start.
  Descriptor start(std::span<const std::string> command) {
    const std::vector<char*> arguments = pointers(command);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &all_signals_, &mask);
    const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // an ignored one would lose the exit status
    witness_.emplace();
    auto [ours, theirs] = open_socket_pair();
    command_ = fork();
    if (command_ < 0) throw Error("cannot start {}: {}", command[0], errno_text(errno));
    if (command_ == 0) {
      close(ours.get());
      char none = 0;
      if (read(theirs.get(), &none, 1) != 1) _exit(127);
      std::signal(SIGCHLD, on_child);
      sigprocmask(SIG_SETMASK, &mask, nullptr);
      execvp(arguments[0], arguments.data());
      const int error = errno;
      send(theirs.get(), &error, sizeof error, MSG_NOSIGNAL);
      _exit(error == ENOENT ? 127 : 126);
    }
    if (spec_.begin || spec_.end) {
      is_traced_ = ptrace(PTRACE_SEIZE, command_, nullptr, kEvents) == 0;
      if (!is_traced_) ending_.tracing_error = errno;
    }
    send(ours.get(), "", 1, MSG_NOSIGNAL);

    // The other end of a pipe must notice when the command closes it.
    const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
      if (fcntl(stream, F_GETFD) == 0) dup2(nothing.get(), stream);
    }
    return std::move(ours);
  }

  static int read_start_error(const Descriptor& line) {
    int error = 0;
    return read(line.get(), &error, sizeof error) == sizeof error ? error : 0;
  }

  /// Returns whether there was one.
  bool take_event() {
    int status = 0;
    const int thread = waitpid(-1, &status, __WALL | WNOHANG | WUNTRACED);
    if (thread <= 0) return false;
    if (!WIFSTOPPED(status)) {
      recorder_.ended(thread);
      has_ended_ = thread == command_;
      ending_.wait_status = status;
    } else if (is_traced_) {
      resume(thread, status >> 16, WSTOPSIG(status));
    } else if (thread == command_) {
      note_stop(WSTOPSIG(status));
    }
    return true;
  }

  void resume(int thread, int event, int signal) {
    if (event == PTRACE_EVENT_STOP) {
      // A new thread starts with this event. With another signal it is job control, and the thread stays
      // stopped.
      recorder_.started(thread);
      if (thread == command_ && signal == SIGTRAP) is_stopped_ = false;
      if (thread == command_ && signal != SIGTRAP) note_stop(signal);
      ptrace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, thread, nullptr, 0L);
      return;
    }
    if (event == PTRACE_EVENT_EXEC) recorder_.executed(thread);
    if (event == PTRACE_EVENT_EXIT) {
      unsigned long wait_status = 0;
      ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &wait_status);
      recorder_.exiting(thread, wait_status != 0);
    }
    ptrace(PTRACE_CONT, thread, nullptr, event == 0 ? long{signal} : 0L);
  }

  void await_signal(Clock::time_point until) {
    // A shell sees the job stop when we do, and the command needs us to get that far.
    if (is_stopped_ && should_stop_) {
      is_stopped_ = should_stop_ = false;
      raise(SIGSTOP);
    }
    const std::chrono::nanoseconds left =
        std::clamp<Clock::duration>(until - Clock::now(), {}, std::chrono::hours(1));
    const timespec timeout{left.count() / std::nano::den, left.count() % std::nano::den};
    siginfo_t info{};
    const int signal = sigtimedwait(&all_signals_, &info, &timeout);
    if (signal <= 0 || signal == SIGCHLD || has_ended_) return;
    if (stops_a_job(signal)) should_stop_ = true;
    if (signal == SIGCONT) is_stopped_ = should_stop_ = false;
    const bool was_for_group = witness_->also_got(signal);
    if (info.si_code <= 0 && info.si_pid == command_) return;  // it meant its group or its parent
    if (!was_for_group) {
      kill(command_, signal);
    } else if (const int group = getpgid(command_); group > 1 && group != getpgrp()) {
      kill(-group, signal);  // as `timeout` makes one of its own
    }
  }

  /// A program that reads Ctrl-Z as a key stops only itself, and the shell must see that.
  void note_stop(int signal) {
    is_stopped_ = true;
    const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
    should_stop_ |= stops_a_job(signal) && terminal;
  }

  const Spec& spec_;
  Recorder& recorder_;
  sigset_t all_signals_{};
  std::optional<GroupWitness> witness_;
  int command_ = 0;
  bool is_traced_ = false, has_ended_ = false, is_stopped_ = false, should_stop_ = false;
  Ending ending_;
};

}  // namespace

Ending supervise(std::span<const std::string> command, const Spec& spec, Recorder& recorder) {
  return Supervisor(spec, recorder).run(command);
}

int end_likewise(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // the core file is the command's
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  return 128 + signal;
}

}  // namespace hostwalk::agent

#include "agent/measure/witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "common/error.hpp"

namespace hostwalk::agent {
namespace {

[[noreturn]] void answer_questions(int line) {
  prctl(PR_SET_NAME, "signal-witness");  // or `pkill hostwalk-agent` would look like a signal to the group
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (stream != line) close(stream);
  }
  for (int signal = 0; read(line, &signal, sizeof signal) == sizeof signal;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const timespec at_once{};
    const bool got_it = sigtimedwait(&asked, nullptr, &at_once) == signal;
    send(line, &got_it, sizeof got_it, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

std::pair<Descriptor, Descriptor> open_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot start the command: {}", errno_text(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

GroupWitness::GroupWitness() {
  auto [ours, theirs] = open_socket_pair();
  // If this fails, the line is closed, and every signal counts as ours alone.
  pid_ = fork();
  if (pid_ == 0) {
    close(ours.get());
    answer_questions(theirs.get());
  }
  line_ = std::move(ours);
}

GroupWitness::~GroupWitness() {
  // Unless it has died and been waited for, when its PID may be another's.
  if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

bool GroupWitness::also_got(int signal) const {
  // The kernel signals a group from its youngest member on, so the child has it by now.
  bool got_it = false;
  return send(line_.get(), &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         read(line_.get(), &got_it, sizeof got_it) > 0 && got_it;
}

}  // namespace hostwalk::agent

#include "poller/cli/serve_command.hpp"

#include <csignal>

#include "common/log.hpp"
#include "poller/web/site.hpp"
#include "storage/read/history.hpp"

namespace hostwalk::cli {

int run_serve(std::vector<std::string> databases, const std::optional<std::string>& listen,
              const config::Outputs& outputs) {
  const config::Address address =
      web::listen_address(listen.value_or(outputs.serve.listen.value_or("127.0.0.1:9161")), outputs.serve);
  for (const std::string& path : databases)
    storage::History{path};  // a wrong file is an error now, and not at each request

  // Before there are threads, so that none of them takes the signal.
  sigset_t stop;
  sigemptyset(&stop);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&stop, signal);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  std::signal(SIGPIPE, SIG_IGN);

  const web::HttpServer server(address.host, *address.port,
                               web::handler_for({std::move(databases), outputs.serve, outputs.metrics}));
  log::info("serving http://{}/", config::with_port(address.host, *address.port));
  int signal = 0;
  sigwait(&stop, &signal);
  return 0;
}

}  // namespace hostwalk::cli

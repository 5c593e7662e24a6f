#include "poller/cli/poll_command.hpp"

#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <filesystem>

#include "common/duration.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/cli/plan.hpp"
#include "poller/collect/scheduler.hpp"
#include "storage/write_queue.hpp"

namespace hostwalk::cli {
namespace {

namespace asio = boost::asio;

/// How long the polls still in memory wait at the end for a locked or full database.
constexpr std::chrono::seconds kPatience(10);
constexpr std::chrono::seconds kTidyAtEnd(5);

const std::string& prepared(const std::string& database) {
  if (database == config::default_database())
    std::filesystem::create_directories(std::filesystem::path(database).parent_path());
  return database;
}

/// One run of `hostwalk poll`.
class Poller {
 public:
  Poller(Planner& planner, const Plan& plan, Figure count)
      : planner_(planner),
        database_(plan.database),
        writer_(prepared(plan.database)),
        baselines_(writer_.baselines()),
        queue_(writer_, plan.settings.retention, [this] { io_.stop(); }),
        network_(io_),
        scheduler_(network_,
                   {[this](storage::PollRecord record) { queue_.push(std::move(record)); },
                    [this] { return queue_.is_behind(); }, [this] { io_.stop(); }},
                   count, std::move(baselines_)) {
    await_signal();
    scheduler_.configure(plan.targets, plan.settings.poll);
  }

  /// Whether every host's last poll was ok.
  bool run() {
    io_.run();
    log::progress("");
    queue_.finish(kPatience, interrupted_ ? std::chrono::seconds(0) : kTidyAtEnd);
    return scheduler_.all_ok();
  }

 private:
  void await_signal() {
    signals_.async_wait([this](boost::system::error_code cancelled, int signal) {
      if (cancelled) return;
      if (signal == SIGHUP) {
        reload();
        await_signal();
      } else {
        log::info("stopping");
        interrupted_ = true;
        io_.stop();
      }
    });
  }

  void reload() {
    try {
      const Plan plan = planner_.make();
      if (plan.database != database_)
        log::warning("another database takes a restart; still writing to {}", database_);
      scheduler_.configure(plan.targets, plan.settings.poll);
      queue_.set_retention(plan.settings.retention);
      log::info("reloaded: polling {}", counted(plan.targets.size(), "host"));
    } catch (const UsageError& error) {
      log::error("not reloaded, and polling goes on as before: {}", error.what());
    }
  }

  Planner& planner_;
  std::string database_;
  bool interrupted_ = false;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM, SIGHUP};
  storage::Writer writer_;
  std::unordered_map<std::string, std::string> baselines_;  // read before the queue's thread owns the writer
  storage::WriteQueue queue_;
  snmp::Network network_;
  collect::Scheduler scheduler_;
};

}  // namespace

int run_poll(const PollOptions& options) {
  if (options.once && options.count) throw UsageError("--once cannot go with --count");
  const Figure count = options.once    ? 1
                       : options.count ? Figure(parse_whole_option(*options.count, "--count", 1, INT32_MAX))
                                       : std::nullopt;
  // A log that nobody reads, or a file that may not grow, must not end the polling.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  Planner planner(options);
  std::optional<Plan> plan = planner.make();
  Poller poller(planner, *plan, count);
  if (count != 1) {
    log::info("polling {} every {} into {}", counted(plan->targets.size(), "host"),
              format_duration(plan->settings.poll.interval), plan->database);
  }
  plan.reset();
  return poller.run() ? 0 : 1;
}

}  // namespace hostwalk::cli

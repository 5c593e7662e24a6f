#include "poller/cli/poll_command.hpp"

#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <filesystem>

#include "common/duration.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/alerts/watcher.hpp"
#include "poller/cli/changes.hpp"
#include "poller/cli/control_socket.hpp"
#include "poller/cli/plan.hpp"
#include "poller/collect/schedule.hpp"
#include "poller/collect/scheduler.hpp"
#include "poller/export/alert_delivery.hpp"
#include "poller/export/exposition.hpp"
#include "poller/export/remote_write.hpp"
#include "poller/web/site.hpp"
#include "poller/why/inquiry.hpp"
#include "storage/write/write_queue.hpp"

#ifdef HOSTWALK_MIMALLOC
#include <mimalloc.h>
#endif

namespace hostwalk::cli {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

/// How long what is still unwritten, or unsent, may take at the end.
constexpr auto kPatience = 10s;
constexpr auto kPatienceAfterSignal = 2s;
constexpr auto kLongestAttempt = 31s;
constexpr auto kTidyAtEnd = 5s;

std::string prepared(const std::string& database) {
  if (database == config::default_database())
    std::filesystem::create_directories(std::filesystem::path(database).parent_path());
  return database;
}

/// The allocator would give the memory of each batch of polls back to the kernel, and fetch it anew for the
/// next. Twice the time between batches leaves a margin, and longer only adds to the RSS.
void keep_freed_memory_between_batches(const Plan& plan) {
  [[maybe_unused]] const long milliseconds =
      2 * collect::time_between_batches(plan.targets.size(), plan.settings.poll.interval).count();
#if MI_MALLOC_VERSION >= 212
  mi_option_set(mi_option_purge_delay, milliseconds);
#elif MI_MALLOC_VERSION >= 209
  mi_option_set(mi_option_decommit_delay, milliseconds);
#endif
}

/// One run of `hostwalk poll`.
class Poller {
 public:
  Poller(Planner& planner, const Plan& plan, OptionalInt count)
      : planner_(planner),
        database_(plan.database),
        is_daemon_(!count),
        outputs_(plan.settings.outputs),
        writer_(prepared(plan.database)),
        baselines_(writer_.baselines()),
        queue_(writer_, plan.settings.retention, [this] { io_.stop(); }),
        network_(io_),
        scheduler_(network_,
                   {[this](PollRecord record) { queue_.push(std::move(record)); },
                    [this] { return queue_.is_behind(); }, [this] { wind_down(); },
                    [this](const std::string& text, collect::Millis lasts) { tell_of_lag(text, lasts); }},
                   count, std::move(baselines_)) {
    start_outputs(plan.listen);
    await_signal();
    queue_.change([](storage::Connection& db) { storage::put_poller_trouble(db, "", 0); });
    apply(plan);
    control_.emplace(database_, [this](const Words& request, const std::stop_token& stop) {
      return carry_out_in_queue(queue_, request, stop);
    });
  }

  /// Whether every host's last poll was ok.
  bool run() {
    network_.run();
    control_.reset();
    if (ending_.joinable()) ending_.join();
    followers_.clear();
    log::progress("");
    queue_.finish(1s, interrupted_ ? 0s : kTidyAtEnd);
    return scheduler_.all_ok();
  }

 private:
  void apply(const Plan& plan) {
    queue_.configure(plan.settings.retention, alerts::Watcher(plan.settings.watches), why::explain_alert);
    // Before any poll under a new name, and after the last of a host that has left.
    queue_.change(follow_host_list(plan.targets, is_daemon_ && plan.is_whole_list));
    if (is_daemon_) keep_freed_memory_between_batches(plan);
    scheduler_.configure(plan.targets, plan.settings.poll);
  }

  /// Through the file, it also reaches the queries and the page, whichever program serves those.
  void tell_of_lag(const std::string& text, collect::Millis lasts) {
    log::warning("{}", text);
    const std::int64_t seconds = std::chrono::ceil<std::chrono::seconds>(lasts).count() + 1;
    // It lasts from when it is written, as the writer may be behind too.
    queue_.change([text, seconds](storage::Connection& db) {
      storage::put_poller_trouble(db, text, unix_now() + seconds);
    });
    const std::scoped_lock lock(lag_mutex_);
    lag_ = {text, unix_now() + seconds};
  }

  /// For /healthz, from any thread. It does not rely on the file, as writing may be what hangs.
  std::string trouble() const {
    const std::string failure = queue_.failure();
    const std::scoped_lock lock(lag_mutex_);
    return failure.empty() && unix_now() <= lag_.until ? lag_.text : failure;
  }

  void start_outputs(const std::optional<config::Address>& listen) {
    const exports::SaveCursor save = [this](const std::string& name, std::int64_t position) {
      queue_.save_cursor(name, position);
    };
    for (const config::Notifier& notifier : outputs_.notifiers)
      followers_.emplace_back(exports::alert_delivery(database_, notifier, network_, save), 30s);
    if (!outputs_.remote_write.url.empty())
      followers_.emplace_back(exports::remote_write(database_, outputs_.remote_write, outputs_.metrics, save),
                              5s);
    if (!listen) return;
    server_.emplace(listen->host, *listen->port,
                    web::handler_for(web::Site{{database_},
                                               outputs_.serve,
                                               outputs_.metrics,
                                               [this] { return own_metrics(); },
                                               [this] { return trouble(); }}));
    log::info("serving http://{}/", config::with_port(listen->host, *listen->port));
  }

  /// From any thread.
  std::string own_metrics() const {
    const collect::Scheduler::Counts& polling = scheduler_.counts();
    const storage::WriteQueue::Counts writing = queue_.counts();
    const auto whole = [](const Family& family, std::int64_t value) {
      return exports::expose(family, static_cast<double>(value));
    };
    return whole({"hostwalk_poller_rounds_total", "counter", "Rounds finished."}, polling.rounds) +
           whole({"hostwalk_poller_polls_total", "counter", "Polls finished."}, polling.polls) +
           whole({"hostwalk_poller_late_polls_total", "counter", "Polls that started late."},
                 polling.late_polls) +
           whole({"hostwalk_poller_timeouts_total", "counter", "Requests that were never answered."},
                 network_.timeouts) +
           exports::expose({"hostwalk_poller_lateness_seconds", "gauge",
                            "The longest that a poll of the last round waited for its turn."},
                           static_cast<double>(polling.lateness_ms) / 1000) +
           whole({"hostwalk_poller_queued_polls", "gauge", "Polls that wait to be written."},
                 writing.waiting) +
           whole({"hostwalk_poller_lost_polls_total", "counter", "Polls that did not fit the queue."},
                 writing.lost);
  }

  /// Stops polling, and lets the last polls be written and passed on. SNMP notifications need the I/O thread
  /// meanwhile.
  void wind_down() {
    if (ending_.joinable()) return;
    scheduler_.stop();
    ending_ = std::jthread([this, patience = interrupted_ ? kPatienceAfterSignal : kPatience] {
      queue_.flush(kPatience);
      const auto deadline = std::chrono::steady_clock::now() + patience;
      for (exports::Follower& follower : followers_) follower.hurry(deadline);
      // After a signal we leave in time; otherwise, what is being sent gets its own time limit.
      const auto limit = patience == kPatience ? deadline + kLongestAttempt : deadline;
      for (exports::Follower& follower : followers_) follower.await_end(limit);
      io_.stop();
    });
  }

  void await_signal() {
    signals_.async_wait([this](boost::system::error_code cancelled, int signal) {
      if (cancelled) return;
      await_signal();
      if (ending_.joinable()) return;
      if (signal == SIGHUP) {
        reload();
        return;
      }
      log::info("stopping");
      interrupted_ = true;
      wind_down();
    });
  }

  void reload() {
    try {
      const Plan plan = planner_.make();
      if (plan.database != database_ || plan.settings.outputs != outputs_)
        log::warning("changes to db, notify, remote_write, metrics and serve take a restart");
      apply(plan);
      log::info("reloaded: polling {}", counted(plan.targets.size(), "host"));
    } catch (const UsageError& error) {
      log::error("not reloaded, and polling goes on as before: {}", error.what());
    }
  }

  Planner& planner_;
  std::string database_;
  bool is_daemon_;
  config::Outputs outputs_;
  bool interrupted_ = false;
  mutable std::mutex lag_mutex_;
  struct {
    std::string text;
    UnixTime until = 0;
  } lag_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM, SIGHUP};
  storage::Writer writer_;
  std::unordered_map<std::string, std::string> baselines_;  // read before the queue's thread owns the writer
  storage::WriteQueue queue_;
  snmp::Network network_;
  collect::Scheduler scheduler_;
  std::list<exports::Follower> followers_;
  std::optional<web::HttpServer> server_;
  std::optional<ControlServer> control_;
  std::jthread ending_;
};

}  // namespace

int run_poll(const PollOptions& options) {
  if (options.once && options.count) throw UsageError("--once cannot go with --count");
  const OptionalInt count = options.once ? 1
                            : options.count
                                ? OptionalInt(parse_whole_option(*options.count, "--count", 1, INT32_MAX))
                                : std::nullopt;
  // A log that nobody reads, or a file that may not grow, must not end the polling.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If our parent ignored this, an alert command that fails would pass for one that worked.
  std::signal(SIGCHLD, SIG_DFL);

  Planner planner(options);
  std::optional<Plan> plan = planner.make();
  // Before the poller takes over the signals, so that Ctrl-C can interrupt a long upgrade.
  storage::upgrade_if_older(plan->database);
  Poller poller(planner, *plan, count);
  if (count != 1) {
    log::info("polling {} every {} into {}", counted(plan->targets.size(), "host"),
              format_duration(plan->settings.poll.interval), plan->database);
  }
  plan.reset();
  return poller.run() ? 0 : 1;
}

}  // namespace hostwalk::cli

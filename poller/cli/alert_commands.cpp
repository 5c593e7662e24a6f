#include "poller/cli/alert_commands.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <csignal>

#include "common/duration.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/cli/changes.hpp"
#include "poller/cli/plan.hpp"
#include "poller/export/alert_delivery.hpp"
#include "poller/snmp/session.hpp"
#include "storage/read/history.hpp"

namespace hostwalk::cli {
namespace {

Report report_of_silences(std::span<const Silence> silences) {
  Report report{{{"id", Unit::number, "ID"},
                 {"hosts", Unit::text, "HOSTS", true},
                 {"tags", Unit::text, "TAGS", true},
                 {"alerts", Unit::text, "ALERTS", true},
                 {"since", Unit::time, "SINCE"},
                 {"until", Unit::time, "UNTIL"},
                 {"reason", Unit::text, "REASON", true}}};
  const auto list = [](const Words& globs) { return text_or_unknown(join(globs, ",")); };
  for (const Silence& each : silences)
    report.rows.push_back({each.id, list(each.hosts), list(each.tags), list(each.alerts), each.since,
                           each.until, text_or_unknown(each.reason)});
  return report;
}

Silence silence_from(const SilenceOptions& options) {
  constexpr std::size_t kLongestReason = 1000;
  if (!options.duration)
    throw UsageError("silence needs --for, such as --for 2h; or else --list, or --end ID");
  const auto length = parse_duration(*options.duration, "--for", std::chrono::seconds(1));
  const auto as_text = [](Words words) {
    for (std::string& word : words) word = to_utf8(word);
    return words;
  };
  const UnixTime now = unix_now();
  Silence silence{0,
                  as_text(options.hosts),
                  as_text(options.tags),
                  as_text(options.alerts),
                  now,
                  now + length.count() / 1000,
                  to_utf8(options.reason.value_or(""))};
  if (silence.reason.size() > kLongestReason)
    throw UsageError("--reason has at most {} bytes", kLongestReason);
  return silence;
}

/// A slip in a name must not pass for a silence.
std::string note_on_reach(const std::string& database, const Silence& silence) {
  storage::History history(database);
  std::map<std::int64_t, HostLabel> covered;
  for (const storage::Host& host : history.hosts()) {
    if (!host.retired_at && silence.covers(host.label)) covered[host.id] = host.label;
  }
  if (covered.empty()) return "It matches no host so far; `hostwalk hosts` lists their names and tags.";
  const auto firing = std::ranges::count_if(history.open_alerts(), [&](const storage::OpenAlert& alert) {
    return covered.contains(alert.host_id) && silence.covers(covered[alert.host_id], alert.name);
  });
  return fmt::format("It covers {}, and {} now firing.", counted(covered.size(), "host"),
                     counted(firing, "alert"));
}

}  // namespace

int run_silence(const std::string& database, const SilenceOptions& options, Format format) {
  const bool describes_one = options.duration || options.reason || !options.hosts.empty() ||
                             !options.tags.empty() || !options.alerts.empty();
  if ((options.list && options.end) || ((options.list || options.end) && describes_one))
    throw UsageError("{} goes with no other option of silence", options.list ? "--list" : "--end");
  if (options.end) {
    end_silence(database, parse_whole_option(*options.end, "--end", 1, INT64_MAX));
    return 0;
  }
  if (options.list) {
    std::vector<Silence> silences = storage::History(database).silences();
    std::erase_if(silences, [](const Silence& each) { return each.until <= unix_now(); });
    Report report = report_of_silences(silences);
    if (silences.empty()) report.notes.emplace_back("Nothing is silenced.");
    print(report, format);
    return 0;
  }
  Silence silence = silence_from(options);
  silence.id = add_silence(database, silence);
  Report report = report_of_silences({&silence, 1});
  report.notes.push_back(note_on_reach(database, silence));
  print(report, format);
  return 0;
}

int run_notify_test(const config::Outputs& outputs, Format format) {
  if (outputs.notifiers.empty())
    throw UsageError("the configuration has no [[notify]] table; name another with --config");
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  boost::asio::io_context io(1);
  snmp::Network network(io);
  const auto keep_running = boost::asio::make_work_guard(io);
  std::jthread network_thread([&](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { io.stop(); });
    io.run();
  });

  const storage::Feed::Alert alert{
      0,
      unix_now(),
      {"hostwalk"},
      {"alert", "this is a test from `hostwalk notify --test`; nothing is wrong", "test", Severity::info}};
  const std::atomic<bool> cancelled = false;
  Report report{{{"destination", Unit::text, "DESTINATION"},
                 {"status", Unit::status, "STATUS"},
                 {"problem", Unit::text, "PROBLEM", true}}};
  report.prose = "problem";
  bool all_took_it = true;
  for (const config::Notifier& notifier : outputs.notifiers) {
    try {
      exports::sender_for(notifier, network)({&alert, 1}, cancelled);
      report.rows.push_back({notifier.title, "ok", {}});
    } catch (const Error& error) {
      report.rows.push_back({notifier.title, "failed", error.what()});
      all_took_it = false;
    }
  }
  print(report, format);
  return all_took_it ? 0 : 1;
}

}  // namespace hostwalk::cli

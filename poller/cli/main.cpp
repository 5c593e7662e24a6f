#include <cstring>

#include "common/command_line.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/alerts/condition.hpp"
#include "poller/cli/alert_commands.hpp"
#include "poller/cli/changes.hpp"
#include "poller/cli/db_command.hpp"
#include "poller/cli/discover_command.hpp"
#include "poller/cli/probe_command.hpp"
#include "poller/cli/serve_command.hpp"
#include "poller/cli/watch.hpp"
#include "poller/query/check.hpp"
#include "poller/query/commands.hpp"
#include "storage/sqlite/schema.hpp"

namespace hostwalk::cli {
namespace {

using Text = std::optional<std::string>;

/// Every option of every command, as it was written.
struct Arguments {
  std::vector<std::string> databases;
  Text config, format;
  std::string operand;  ///< of `db backup` and `db forget`
  query::CheckOptions check;
  bool is_check = false;
  PollOptions poll;
  DiscoverOptions discover;
  SilenceOptions silence;
  bool is_test = false, watches = false;
  query::Parameters parameters;
  std::function<int()> run;

  Text one_database() const {
    if (databases.size() > 1) throw UsageError("--db: this command takes one database");
    return databases.empty() ? Text() : databases.front();
  }

  std::vector<std::string> database_paths() const {
    const auto file = config::find_config(config);
    if (databases.empty()) return {config::find_database({}, file)};
    std::vector<std::string> paths;
    for (const std::string& path : databases) {
      if (std::ranges::find(paths, path) == paths.end()) paths.push_back(config::find_database(path, file));
    }
    return paths;
  }

  std::string database_path() const {
    return config::find_database(one_database(), config::find_config(config));
  }

  Format output_format() const { return parse_format(format.value_or("table")); }

  const PollOptions& poll_options() {
    poll.config = config;
    poll.database = one_database();
    return poll;
  }
};

/// An option that may stand before the command or after it, and may repeat.
void add_repeating(CLI::App& app, const std::string& name, const std::string& value_name,
                   const std::string& help, const std::function<void(std::string)>& take) {
  app.add_option(name)
      ->description(help)
      ->type_name(value_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each(take);
}

void add_file_options(CLI::App& app, Arguments& arguments) {
  add_repeating(
      app, "--db", "FILE",
      "The history (default: $HOSTWALK_DB, the configuration's, or ~/.local/state/hostwalk/history.db)",
      [&](std::string path) { arguments.databases.push_back(std::move(path)); });
  add_text(app, "--config", arguments.config, "FILE",
           "The configuration (default: $HOSTWALK_CONFIG, or hostwalk.toml in ~/.config/hostwalk or "
           "/etc/hostwalk)");
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, std::string_view name, std::string_view help,
                      std::function<int()> run) {
  CLI::App& command = *app.add_subcommand(std::string(name), std::string(help));
  command.callback([&arguments, action = std::move(run)] { arguments.run = action; });
  add_file_options(command, arguments);
  return command;
}

void add_snmp_options(CLI::App& command, PollOptions& options) {
  add_text(command, "--hosts", options.host_list, "FILE",
           "A host list: one host a line, or CSV with a header; - for stdin");
  add_text(command, "--timeout", options.timeout, "DURATION", "How long to wait for a reply (default: 2s)");
  add_text(command, "--retries", options.retries, "N", "How often to ask again (default: 2)");
  config::Auth& auth = options.auth;
  add_text(command, "-v", auth.version, "1|2c|3", "The SNMP version (default: 2c)");
  add_text(command, "-c", auth.community, "COMMUNITY",
           "The community (default: $HOSTWALK_COMMUNITY, or public)");
  add_text(command, "-u", auth.user, "USER", "The SNMPv3 user");
  add_text(command, "-l", auth.level, "LEVEL",
           "noAuthNoPriv, authNoPriv or authPriv (default: what the passwords allow)");
  add_text(command, "-a", auth.auth_protocol, "AUTH",
           "MD5, SHA, SHA-224, SHA-256, SHA-384 or SHA-512 (default: MD5)");
  add_text(command, "-A", auth.auth_password, "PASSWORD",
           "The authentication password (default: $HOSTWALK_AUTH_PASSWORD)");
  add_text(command, "-x", auth.priv_protocol, "PRIV",
           "DES, AES, AES-192, AES-256, AES-192-C or AES-256-C (default: DES)");
  add_text(command, "-X", auth.priv_password, "PASSWORD",
           "The privacy password (default: $HOSTWALK_PRIV_PASSWORD)");
  add_text(command, "-n", auth.context, "CONTEXT", "The SNMPv3 context");
  add_log_flags(command);
}

void add_poll(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, "poll", "Poll hosts and store their history, until stopped",
                                  [&] { return run_poll(arguments.poll_options()); });
  PollOptions& options = arguments.poll;
  command.add_option("HOST", options.hosts, "A host to poll: NAME, ADDRESS or ADDRESS:PORT")->type_name("");
  add_text(command, "--interval", options.interval, "DURATION", "The time between polls (default: 60s)");
  command.add_flag("--once", options.once, "Poll each host once, as from cron");
  add_text(command, "--count", options.count, "N", "Poll each host this many times");
  add_text(command, "--shard", options.shard, "K/N", "Poll only this share of the hosts, as poller K of N");
  add_text(command, "--remote-write", options.remote_write, "URL",
           "Also ship the polls there, by Prometheus remote write");
  add_text(command, "--listen", options.listen, "ADDR:PORT",
           "Also serve the web page, the API and /metrics there");
  add_snmp_options(command, options);
}

void add_probe(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, "probe", "Say what a host offers, what is missing, and how to mend that",
                  [&] { return run_probe(arguments.poll_options(), arguments.output_format()); });
  command
      .add_option_function<std::string>(
          "HOST", [&](const std::string& host) { arguments.poll.hosts = {host}; },
          "An address, or a name in the host list")
      ->required()
      ->type_name("");
  add_snmp_options(command, arguments.poll);
  add_format_option(command, arguments.format);
}

void add_discover(CLI::App& app, Arguments& arguments) {
  DiscoverOptions& options = arguments.discover;
  CLI::App& command = add_command(app, arguments, "discover",
                                  "Find the hosts in address ranges, and print them as a host list",
                                  [&] { return run_discover(options, arguments.poll_options()); });
  command.add_option("RANGE", options.ranges, "A CIDR block or an address; 65,536 addresses at most")
      ->required()
      ->type_name("");
  add_text(command, "--port", options.port, "N", "The UDP port (default: 161)");
  add_repeating(command, "--auth", "TABLE,...",
                "The [auth.TABLE] credentials to try, in this order (default: those of poll)",
                [&](std::string names) { options.auth_names.push_back(std::move(names)); });
  add_text(command, "--rate", options.rate, "N", "At most this many requests a second (default: 200)");
  command.add_flag("--new", options.only_new, "Leave out the hosts that the host list has");
  add_snmp_options(command, arguments.poll);
  command.get_option("--retries")->description("How often to ask again (default: 1)");
}

void add_silence_command(CLI::App& app, Arguments& arguments) {
  SilenceOptions& options = arguments.silence;
  CLI::App& command =
      add_command(app, arguments, "silence", "Hold back alerts for a time, as during maintenance",
                  [&] { return run_silence(arguments.database_path(), options, arguments.output_format()); });
  const auto add_globs = [&](const std::string& name, const std::string& value_name, const std::string& help,
                             Words& globs) {
    add_repeating(command, name, value_name, help,
                  [&globs](std::string glob) { globs.push_back(std::move(glob)); });
  };
  add_globs("--host", "HOST", "Only this host: a name or a glob; may repeat (default: all)", options.hosts);
  add_globs("--tag", "TAG", "Only hosts with this tag; may repeat", options.tags);
  add_globs("--alert", "ALERT", "Only this alert: a watch's name or a glob; may repeat", options.alerts);
  add_text(command, "--for", options.duration, "DURATION", "How long, from now");
  add_text(command, "--reason", options.reason, "TEXT", "Shown beside the alerts");
  command.add_flag("--list", options.list, "Show the silences that last");
  add_text(command, "--end", options.end, "ID", "End that silence now; what still fires is sent");
  add_format_option(command, arguments.format);
}

void add_notify(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, "notify", "Try the destinations of alerts", [&] {
    if (!arguments.is_test)
      throw UsageError("notify needs --test, which sends a test alert to each destination");
    return run_notify_test(config::read_settings(config::find_config(arguments.config)).outputs,
                           arguments.output_format());
  });
  command.add_flag("--test", arguments.is_test, "Send a test alert to each [[notify]], whatever its filters");
  add_format_option(command, arguments.format);
}

int print_check(const query::CheckResult& result) {
  std::puts(result.line.c_str());
  return result.status;
}

void add_check(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(
      app, arguments, "check", "A monitoring plugin for Nagios, Icinga and Checkmk",
      [&] { return print_check(query::check(arguments.database_paths(), arguments.check, unix_now())); });
  command.preparse_callback([&](std::size_t) { arguments.is_check = true; });
  query::CheckOptions& options = arguments.check;
  add_text(command, "-H,--host", options.host, "HOST", "The host, as `hostwalk hosts` names it");
  add_text(command, "--name", options.name, "NAME", "A process name or a glob (default: all processes)");
  add_text(command, "--per", options.per, "name|user|service", "What --name is about (default: name)");
  add_text(command, "--metric", options.metric, "METRIC", alerts::list_quantities() + " (default: cpu)");
  add_text(command, "-w,--warning", options.warning, "RANGE",
           "Warn outside this range: 80, 2:, 10:20; or inside @10:20");
  add_text(command, "-c,--critical", options.critical, "RANGE", "Be critical outside this range");
  add_text(command, "--since", options.since, "TIME",
           "Average CPU, I/O and waits from this time on (default: 5m)");
  add_text(command, "--max-age", options.max_age, "DURATION",
           "Older data is UNKNOWN (default: three intervals)");
}

void add_serve(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(
      app, arguments, "serve", "Serve the web page, the JSON API and /metrics from the history", [&] {
        const auto file = config::find_config(arguments.config);
        return run_serve(arguments.database_paths(), arguments.poll.listen,
                         file ? config::read_served_outputs(*file) : config::Outputs());
      });
  add_text(command, "--listen", arguments.poll.listen, "ADDR:PORT", "Where (default: 127.0.0.1:9161)");
  add_log_flags(command);
}

void add_db(CLI::App& app, Arguments& arguments) {
  CLI::App& db =
      *app.add_subcommand("db", "Check, describe, back up or upgrade the database, or delete a host");
  add_file_options(db, arguments);
  db.callback([&] {
    if (!arguments.run)
      arguments.run = []() -> int {
        throw UsageError("db needs a command: check, info, backup FILE, forget HOST or upgrade");
      };
  });
  const auto path = [&arguments] { return arguments.database_path(); };
  add_format_option(
      add_command(db, arguments, "check", "Verify the file, its checksums and its rollups",
                  [&arguments, path] { return run_db_check(path(), arguments.output_format()); }),
      arguments.format);
  add_format_option(
      add_command(db, arguments, "info", "Show its span, its size and its growth a day",
                  [&arguments, path] { return run_db_info(path(), arguments.output_format()); }),
      arguments.format);
  add_log_flags(add_command(db, arguments, "upgrade",
                            "Bring a file of an older release to the present format",
                            [path] { return run_db_upgrade(path()); }));
  CLI::App& forget =
      add_command(db, arguments, "forget", "Delete a host's history; safe while polling", [&arguments, path] {
        forget_host(path(), to_utf8(arguments.operand));
        log::info("deleted the history of {}; if a poller still lists it, a new one begins",
                  arguments.operand);
        return 0;
      });
  forget.add_option("HOST", arguments.operand, "Its whole name")->required()->type_name("");
  add_log_flags(forget);
  CLI::App& backup = add_command(db, arguments, "backup", "Write a compact copy; safe while polling",
                                 [&arguments, path] { return run_db_backup(path(), arguments.operand); });
  backup.add_option("FILE", arguments.operand, "The copy, which must not exist yet")
      ->required()
      ->type_name("");
}

void add_query(CLI::App& app, Arguments& arguments, const query::Command& definition) {
  CLI::App& command = add_command(app, arguments, definition.name, definition.help, [&] {
    const Format format = arguments.output_format();
    const query::Query question = definition.parse(arguments.parameters, unix_now());
    if (arguments.watches) {
      if (format != Format::table || question.at)
        throw UsageError("--watch cannot go with --at, or with --format csv or json");
      return watch(definition.name, [&] {
        query::Fleet fleet(arguments.database_paths());
        return definition.run(fleet, definition.parse(arguments.parameters, unix_now()));
      });
    }
    Renderer renderer = stdout_renderer(format);
    // The database is closed before a slow pipe can keep it open.
    const Report report = [&] {
      query::Fleet fleet(arguments.database_paths(),
                         {.take_part = [&](const Report& part) { write_to_stdout(renderer.more(part)); }});
      return definition.run(fleet, question);
    }();
    print(report, renderer);
    return 0;
  });
  for (const std::string_view name : definition.options) {
    const query::Option& option = query::option(name);
    const auto take = [&arguments, name](std::string value) {
      arguments.parameters.emplace(name, std::move(value));
    };
    if (option.value_name.empty()) {
      command.add_flag_callback(
          fmt::format("--{}", name), [take] { take("true"); }, std::string(option.help));
    } else {
      add_repeating(command, fmt::format("--{}", name), std::string(option.value_name),
                    std::string(option.help), take);
    }
  }
  if (definition.name == "top" || definition.name == "ps" || definition.name == "overview")
    command.add_flag("--watch", arguments.watches, "Keep it up to date on the terminal, until Ctrl-C");
  add_format_option(command, arguments.format);
}

/// Blanks secrets in the command line, which `ps` shows, and so does this machine's own hrSWRunParameters.
void hide_secrets(std::span<char*> words) {
  bool next_is_secret = false;
  for (char* const word : words) {
    const std::string_view text = word;
    const bool is_secret = std::exchange(next_is_secret, false);
    if (const std::size_t user = text.find("://"), end = text.rfind('@');
        !is_secret && user < end && end != std::string_view::npos) {
      std::memset(word + user + 3, '*', end - user - 3);
    } else if (is_secret) {
      std::memset(word, '*', text.size());
    } else if (text.starts_with("-c") || text.starts_with("-A") || text.starts_with("-X")) {
      std::memset(word + 2, '*', text.size() - 2);
      next_is_secret = text.size() == 2;
    }
  }
}

}  // namespace
}  // namespace hostwalk::cli

int main(int argc, char** argv) {
  using namespace hostwalk;
  cli::Arguments arguments;
  return run_program(
      "hostwalk", argc, argv,
      [&](CLI::App& app) {
        app.description(
            "Why was a host slow, which command did it, and is it really out of memory? Over plain SNMP.");
        app.set_version_flag(
            "--version", fmt::format("hostwalk {} (schema {})", HOSTWALK_VERSION, storage::kSchemaVersion));
        app.require_subcommand(0, 1);
        cli::add_file_options(app, arguments);
        add_format_option(app, arguments.format);
        cli::add_poll(app, arguments);
        cli::add_probe(app, arguments);
        cli::add_discover(app, arguments);
        for (const query::Command& command : query::commands()) cli::add_query(app, arguments, command);
        cli::add_check(app, arguments);
        cli::add_silence_command(app, arguments);
        cli::add_notify(app, arguments);
        cli::add_serve(app, arguments);
        cli::add_db(app, arguments);
        return [&] {
          if (!arguments.run)
            throw UsageError("no command given; start with `hostwalk poll HOST`, or see --help");
          cli::hide_secrets({argv, static_cast<std::size_t>(argc)});
          return arguments.run();
        };
      },
      [&](const char* cause) -> std::optional<int> {
        // A plugin says all on stdout, and whatever goes wrong is UNKNOWN.
        return arguments.is_check ? std::optional(cli::print_check(query::unknown(cause))) : std::nullopt;
      });
}

#include "poller/cli/changes.hpp"

#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "storage/write/roster.hpp"
#include "storage/write/silences.hpp"

namespace hostwalk::cli {
namespace {

using namespace std::chrono_literals;

std::string carry_out(storage::Connection& db, const Words& request) {
  const auto is = [&](std::string_view verb, std::size_t words) {
    return request.size() == words && request[0] == verb;
  };
  const auto number = [&](std::size_t place) {
    return parse_number<std::int64_t>(request[place]).value_or(0);
  };
  if (is("silence", 7)) {
    return std::to_string(
        storage::start_silence(db, {0, parse_json_texts(request[1]), parse_json_texts(request[2]),
                                    parse_json_texts(request[3]), number(4), number(5), request[6]}));
  }
  if (is("end-silence", 2)) {
    storage::end_silence(db, number(1), unix_now());
  } else if (is("forget", 2)) {
    storage::Roster(db, unix_now()).forget(request[1]);
  } else {
    throw UsageError(
        "the running poller does not know this change; restart it, so that it is of this release");
  }
  return "";
}

std::string make_change(const std::string& database, const Words& request) {
  storage::open_as_it_is(database);  // which says so if there is no such file
  // A poller that is starting or stopping has the lock, and does not listen.
  for (const auto deadline = std::chrono::steady_clock::now() + 15s;; std::this_thread::sleep_for(100ms)) {
    if (const auto reply = ask_poller(database, request)) return *reply;
    try {
      std::string reply;
      storage::Writer(database).change([&](storage::Connection& db) { reply = carry_out(db, request); });
      return reply;
    } catch (const storage::LockedError&) {
      if (std::chrono::steady_clock::now() > deadline) throw;
    }
  }
}

}  // namespace

std::int64_t add_silence(const std::string& database, const Silence& silence) {
  return std::stoll(make_change(
      database, {"silence", json_texts(silence.hosts), json_texts(silence.tags), json_texts(silence.alerts),
                 std::to_string(silence.since), std::to_string(silence.until), silence.reason}));
}

void end_silence(const std::string& database, std::int64_t id) {
  make_change(database, {"end-silence", std::to_string(id)});
}

void forget_host(const std::string& database, const std::string& name) {
  make_change(database, {"forget", name});
}

std::string carry_out_in_queue(storage::WriteQueue& queue, const Words& request,
                               const std::stop_token& stop) {
  const auto reply = std::make_shared<std::string>();
  std::future<void> done =
      queue.change([reply, request](storage::Connection& db) { *reply = carry_out(db, request); });
  for (const auto deadline = std::chrono::steady_clock::now() + 30s;
       done.wait_for(100ms) != std::future_status::ready;) {
    if (stop.stop_requested()) throw Error("the poller is stopping; check whether the change was made");
    if (std::chrono::steady_clock::now() > deadline)
      throw Error("the poller has not written the change yet, and will as soon as it can. {}",
                  queue.failure());
  }
  done.get();
  return *reply;
}

std::function<void(storage::Connection&)> follow_host_list(std::span<const config::Target> targets,
                                                           bool retires) {
  std::unordered_set<std::string> listed;
  std::vector<std::pair<std::string, std::string>> renames;
  for (const config::Target& target : targets) {
    listed.insert(target.label.name);
    if (!target.former_name.empty()) renames.emplace_back(target.former_name, target.label.name);
  }
  return [listed = std::move(listed), renames = std::move(renames), retires](storage::Connection& db) {
    storage::Roster roster(db, unix_now());
    for (const auto& [old_name, name] : renames) {
      if (roster.rename(old_name, name, listed.contains(old_name)))
        log::info("{} keeps the history of {}", name, old_name);
    }
    const Words retired = retires ? roster.retire_all_but(listed) : Words();
    constexpr std::size_t kMostNamed = 5;
    if (!retired.empty()) {
      log::info("retired {} that the list no longer has: {}{}", counted(retired.size(), "host"),
                join(std::span(retired).first(std::min(kMostNamed, retired.size())), ", "),
                retired.size() > kMostNamed ? ", ..." : "");
    }
  };
}

}  // namespace hostwalk::cli

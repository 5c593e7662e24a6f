#include <cmath>
#include <random>
#include <set>

#include "common/time_text.hpp"
#include "storage/admin/inspection.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

using Polls = std::vector<const PollRecord*>;

const Words kHosts{"a", "b", "c"};
constexpr std::int64_t kDays = 9;

/// Hosts whose names come and go, with outages, silences, reboots, cached tables and partial walks.
class RandomFleet {
 public:
  explicit RandomFleet(unsigned seed) : random_(seed) {}

  std::int64_t below(std::int64_t end) {
    return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random_);
  }

  std::vector<PollRecord> polls() {
    std::vector<PollRecord> all;
    for (const std::string& host : kHosts) {
      running_.clear();
      UnixTime last_reading = 0;
      for (UnixTime time = kMidnight + below(600); time < kMidnight + kDays * kDay - kHour;
           time += below(60) == 0 ? 4 * kHour : 2 + below(2400)) {
        const std::int64_t luck = below(20);
        if (luck == 0) {
          all.push_back(failed_poll(host, time));
          continue;
        }
        const bool measured = last_reading != 0 && luck != 1;
        all.push_back(reading(host, time, measured ? OptionalInt((time - last_reading) * 100) : std::nullopt,
                              luck == 2));
        last_reading = time;
        if (luck == 3) {
          PollRecord cached = all.back();
          cached.time = ++time;
          cached.listed = Listed::as_before;
          cached.elapsed_cs.reset();
          // The names are for the model; the store has to know them by itself.
          std::erase_if(cached.names, [](const Sample& sample) { return sample.count() == 0; });
          all.push_back(cached);
        }
      }
    }
    std::ranges::stable_sort(all, {}, &PollRecord::time);
    return all;
  }

 private:
  PollRecord reading(const std::string& host, UnixTime time, OptionalInt elapsed_cs, bool partial) {
    const std::string changed = "n" + std::to_string(below(8));
    if (running_.erase(changed) == 0 || below(2) == 0)
      running_[changed] = {changed, 0, below(10) == 0 ? OptionalInt() : below(5000), 1 + below(3)};
    running_["init"] = {"init", 0, 7, 1};
    PollRecord poll = poll_of(host, time, elapsed_cs, {});
    for (auto [name, sample] : running_) {
      if (!elapsed_cs || below(25) == 0) sample.figures[kCpu].reset();
      if (sample.cpu_cs() && below(3) == 0) sample.figures[kCpu] = below(2 * *elapsed_cs);
      if (!partial || below(2) == 0) poll.names.push_back(sample);
    }
    if (elapsed_cs && below(6) == 0) poll.names.emplace_back("short-lived", 1 + below(*elapsed_cs), 0, 0);
    if (partial) poll.listed = Listed::some;
    poll.memory = settle({.total_kib = 1'000'000'000, .available_kib = below(1'000'000'000)}, {});
    return poll;
  }

  std::mt19937 random_;
  std::map<std::string, Sample> running_;
};

/// The figures of a name, or without one of the host's total, straight from every sample of some polls.
struct Naive {
  std::int64_t cpu_cs = 0, known_cs = 0;
  std::optional<double> peak, mem_kib, count;
  bool ran = false;

  Naive(const Polls& polls, const std::optional<std::string>& name) {
    for (const PollRecord* poll : polls) {
      std::optional<Sample> found;
      for (const Sample& sample : poll->names) {
        if (name ? sample.label != *name : poll->listed == Listed::some) continue;
        found = found.value_or(Sample{});
        add_known(found->figures, sample.figures);
      }
      const bool is_whole = poll->listed == Listed::all || poll->listed == Listed::as_before;
      listed_ |= is_whole;
      if (found) {
        ran = true;
        keep_highest<double>(mem_kib, found->mem_kib());
        keep_highest<double>(count, found->count());
      }
      const OptionalInt used = found ? found->cpu_cs() : is_whole ? OptionalInt(0) : std::nullopt;
      if (!used || !poll->elapsed_cs) continue;
      const std::int64_t capped = std::min(*used, *poll->cpus * *poll->elapsed_cs);
      cpu_cs += capped;
      known_cs += *poll->elapsed_cs;
      keep_highest(peak, percent(capped, poll->elapsed_cs));
    }
    if (!ran && listed_) mem_kib = count = 0;
  }

  std::optional<double> cpu() const { return percent(cpu_cs, known_cs); }

 private:
  bool listed_ = false;
};

testing::AssertionResult agrees(const Row& row, const Naive& naive) {
  const std::map<std::string, std::optional<double>> expected{{"cpu_percent", naive.cpu()},
                                                              {"cpu_peak_percent", naive.peak},
                                                              {"mem_kib", naive.mem_kib},
                                                              {"count", naive.count}};
  for (const auto& [field, value] : expected) {
    if (!row.fields.contains(field)) continue;
    const auto actual = row.fields.at(field).number;
    if (actual.has_value() != value.has_value() ||
        std::abs(actual.value_or(0) - value.value_or(0)) > 0.00501) {
      return testing::AssertionFailure() << field << " is " << testing::PrintToString(actual) << ", not "
                                         << testing::PrintToString(value);
    }
  }
  return testing::AssertionSuccess();
}

std::set<std::string> names_in(const Polls& polls) {
  std::set<std::string> names;
  for (const PollRecord* poll : polls) {
    for (const Sample& sample : poll->names) names.insert(sample.label);
  }
  return names;
}

query::Parameters with(query::Parameters parameters, const std::string& key, const std::string& value) {
  parameters.emplace(key, value);
  return parameters;
}

class HistoryModel : public testing::TestWithParam<unsigned> {
 protected:
  /// The polls that a query must take: for each host, in the units that expiry has left.
  std::vector<Polls> units(const std::string& host, UnixTime since, UnixTime until) const {
    std::map<UnixTime, Polls> by_start;
    for (const PollRecord* poll : written) {
      if (poll->host.name != host || poll->time < days_from) continue;
      by_start[floor_to(poll->time, poll->time < hours_from   ? kDay
                                    : poll->time < polls_from ? kHour
                                                              : 1)]
          .push_back(poll);
    }
    std::vector<Polls> found;
    for (const auto& [start, polls] : by_start) {
      if (polls.back()->time >= since && polls.front()->time <= until) found.push_back(polls);
    }
    return found;
  }

  static Polls joined(const std::vector<Polls>& parts) {
    Polls all;
    for (const Polls& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  static void expect_top(const Rows& rows, const Polls& polls, bool is_ranked_by_average = true) {
    ASSERT_EQ(rows.size(), names_in(polls).size());
    for (const Row& row : rows) ASSERT_TRUE(agrees(row, Naive(polls, row.text("name")))) << row.text("name");
    if (!is_ranked_by_average) return;
    EXPECT_TRUE(std::ranges::is_sorted(rows, std::greater(),
                                       [](const Row& row) { return row.fields.at("cpu_percent").number; }));
  }

  void check_window(const std::string& host, UnixTime since, UnixTime until, OptionalInt step) {
    SCOPED_TRACE(fmt::format("{} from {} to {} step {}", host, since, until, step.value_or(0)));
    query::Parameters window{{"host", host}, {"since", at(since)}, {"until", at(until)}};
    const std::vector<Polls> parts = units(host, since, until);
    expect_top(store.ask("top", with(window, "limit", "0")), joined(parts));

    std::map<UnixTime, Polls> steps;
    for (const Polls& part : parts) {
      Polls& into = steps[floor_to(part.front()->time, step.value_or(1))];
      into.insert(into.end(), part.begin(), part.end());
    }
    if (step) window.emplace("step", std::to_string(*step));
    const auto each_row = [&](const Rows& rows, const std::function<void(const Row&, const Polls&)>& check) {
      auto expected = steps.begin();
      for (const Row& row : rows) {
        const bool is_gap =
            step && (expected == steps.end() || row.text("time") != format_rfc3339(expected->first));
        ASSERT_TRUE(is_gap || expected != steps.end());
        check(row, is_gap ? Polls() : (expected++)->second);
      }
      EXPECT_TRUE(expected == steps.end());
    };
    each_row(store.ask("history", window),
             [](const Row& row, const Polls& polls) { EXPECT_TRUE(agrees(row, Naive(polls, {}))); });
    if (const std::string name = "n" + std::to_string(fleet.below(8));
        names_in(joined(parts)).contains(name)) {
      each_row(store.ask("history", with(window, "name", name)),
               [&](const Row& row, const Polls& polls) { EXPECT_TRUE(agrees(row, Naive(polls, name))); });
    }
    each_row(store.ask("mem", window), [](const Row& row, const Polls& polls) {
      std::optional<double> most;
      for (const PollRecord* poll : polls) keep_highest<double>(most, poll->memory.used_kib);
      EXPECT_EQ(row.fields.at("used_kib").number, most);
    });
  }

  void check_moment(const PollRecord& poll) {
    if (poll.listed == Listed::as_before) return;
    SCOPED_TRACE(fmt::format("{} at {}", poll.host.name, poll.time));
    const UnixTime time =
        poll.elapsed_cs && poll.time > polls_from + kDay ? poll.time - fleet.below(2) : poll.time;
    const Polls polls = joined(units(poll.host.name, poll.time, poll.time));
    if (polls.empty()) return;
    const query::Parameters moment{{"host", poll.host.name}, {"at", at(time)}};
    Rows rows = store.ask("top", with(moment, "limit", "0"));
    expect_top(rows, polls, poll.time >= polls_from);

    std::erase_if(rows,
                  [](const Row& row) { return row.fields.at("cpu_peak_percent").number.value_or(0) == 0; });
    EXPECT_TRUE(store.ask("top", with(with(moment, "limit", "0"), "busy", "true")) == rows);
    const Row host = store.ask("overview", moment).at(0);
    EXPECT_NEAR(host.fields.at("cpu_percent").number.value_or(-1), Naive(polls, {}).cpu().value_or(-1),
                0.00501);
    EXPECT_EQ(host.is_null("busiest"), rows.empty());
  }

  void check_fleet(UnixTime since) {
    const Rows rows = store.ask("top", {{"since", at(since)}, {"fleet", "true"}, {"limit", "0"}});
    ASSERT_FALSE(rows.empty());
    for (const Row& row : rows) {
      std::optional<double> total;
      for (const std::string& host : kHosts) {
        const Naive naive(joined(units(host, since, INT64_MAX)), row.text("name"));
        if (naive.ran) add_known(total, naive.cpu());
      }
      EXPECT_NEAR(row.fields.at("cpu_percent").number.value_or(-1), total.value_or(-1), 0.00501);
    }
  }

  /// In the stock shell, with no extension.
  void check_views(const std::string& host) {
    for (const auto& [view, from, length] : {std::tuple("process_history", polls_from, std::int64_t{1}),
                                             {"process_hourly", hours_from, kHour}}) {
      std::map<UnixTime, Polls> by_time;
      for (const PollRecord* poll : joined(units(host, from, INT64_MAX)))
        by_time[floor_to(poll->time, length)].push_back(poll);
      std::size_t expected_rows = 0;
      for (const auto& [time, polls] : by_time) expected_rows += names_in(polls).size();
      const Rows rows = store.sql(fmt::format("SELECT * FROM {} WHERE host = '{}'", view, host));
      ASSERT_EQ(rows.size(), expected_rows) << view;
      for (const Row& row : rows)
        ASSERT_TRUE(agrees(row, Naive(by_time.at(std::llround(row.number("time"))), row.text("name"))))
            << view;
    }
    const Rows memory = store.sql(fmt::format(
        "SELECT used_kib, used_percent FROM memory_history WHERE host = '{}' ORDER BY time", host));
    const Rows commands = store.ask("mem", {{"host", host}, {"since", at(polls_from)}});
    ASSERT_FALSE(memory.empty());
    ASSERT_EQ(memory.size(), commands.size());
    for (std::size_t i = 0; i < memory.size(); ++i)
      ASSERT_TRUE(memory[i].fields.at("used_percent") == commands[i].fields.at("used_percent"));
  }

  void check_everything() {
    const std::int64_t span = store.now - kMidnight + 1;
    for (int question = 0; question < 12 && !HasFailure(); ++question) {
      const UnixTime since = kMidnight + fleet.below(span);
      const std::array<OptionalInt, 4> steps{std::nullopt, 900, kHour, kDay};
      check_window(kHosts[fleet.below(3)], since, since + fleet.below(question % 3 == 0 ? span : 5 * kHour),
                   steps[fleet.below(4)]);
      check_moment(*written[fleet.below(std::ssize(written))]);
    }
    check_fleet(kMidnight + fleet.below(span / 2));
    check_views(kHosts[fleet.below(3)]);
    for (const storage::Finding& finding : storage::check_database(store.db()))
      EXPECT_EQ(finding.problem, "");
  }

  RandomFleet fleet{GetParam()};
  Store store;
  Polls written;
  UnixTime polls_from = 0, hours_from = 0, days_from = 0;
};

TEST_P(HistoryModel, EveryQueryAgreesWithKeepingEverySampleBeforeAndAfterRollupAndExpiry) {
  setenv("TZ", "UTC", 1);
  tzset();
  const std::vector<PollRecord> polls = fleet.polls();
  for (const UnixTime pause :
       {kMidnight + kHour - 1, kMidnight + 2 * kDay + 1800, kMidnight + kDays * kDay - 1}) {
    while (written.size() < polls.size() && polls[written.size()].time <= pause) {
      PollRecord poll = *written.emplace_back(&polls[written.size()]);
      if (poll.listed == Listed::as_before) poll.names.clear();
      store.write({poll});
      if (fleet.below(100) == 0) store.close();
    }
    store.now = pause;
    check_everything();
  }

  store.expire({std::chrono::days(2), std::chrono::days(4), std::chrono::days(6)});
  const UnixTime today = floor_to(store.now, kDay);
  polls_from = today - 2 * kDay;
  hours_from = today - 4 * kDay;
  days_from = today - 6 * kDay;
  for (int twice = 0; twice < 2; ++twice) check_everything();
}

INSTANTIATE_TEST_SUITE_P(Seeds, HistoryModel, testing::Values(1U, 2U, 3U, 4U));

}  // namespace
}  // namespace hostwalk::test

#include "storage/format/block.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

/// Polls whose figures stand still, move a little, move a lot, or are unknown now and then.
std::vector<Poll> random_polls(unsigned seed) {
  std::mt19937_64 random(seed);
  const auto figure = [&](std::uint64_t style) -> OptionalInt {
    constexpr std::array<std::uint64_t, 5> kRanges{1, 1, 9, 100'000, 1'000'000'000'000};
    if (style % 7 == 0 || (style % 3 == 0 && random() % 4 == 0)) return std::nullopt;
    return style % 2 * 1000 + random() % kRanges.at(style % 5) * (1 + style % 4);
  };
  std::map<LabelId, Figures> last_figures;
  std::vector<Poll> polls(1 + random() % 40);
  for (std::int64_t i = 0; i < std::ssize(polls); ++i) {
    Poll& poll = polls[i];
    static_cast<PollHeader&>(poll) = {
        .id = 7 + 3 * i,
        .time = kMidnight + 60 * i,
        .listed = random() % 9 == 0 ? Listed::some : Listed::all,
        .elapsed_cs = random() % 9 == 0 ? OptionalInt() : OptionalInt(5990 + random() % 20),
        .cpus = 4};
    poll.has_details = poll.listed == Listed::all && seed % 4 > 0 && (seed % 4 > 1 || random() % 3 > 0);
    for (std::size_t metric = 0; metric < poll.host.size(); ++metric)
      poll.host[metric] = figure(seed + metric);
    for (LabelId label = 1; label < 12; ++label) {
      if (label % 3 == 0 && random() % 2 == 0) continue;
      SeriesRow& row = poll.rows[kByName].emplace_back(SeriesRow{label * label * label});
      for (std::size_t metric = 0; metric < kProcessMetrics.size(); ++metric) {
        const bool is_measured = poll.elapsed_cs && (poll.has_details || !is_detail_counter(kByName, metric));
        const bool stands_still = label % 4 == 0 && i > 0 && random() % 10 > 0;
        OptionalInt& last = last_figures[label][metric];
        if (!stands_still) last = figure(seed + 11 * label + metric);
        if (kProcessMetrics[metric].applies_to(kByName) &&
            (is_measured || kProcessMetrics[metric].kind == MetricKind::gauge))
          row.figures[metric] = last;
      }
      row.figures[kCount] = figure(seed + label).value_or(1);
    }
  }
  return polls;
}

storage::Block pack(std::span<const Poll> polls) {
  storage::BlockBuilder builder;
  for (const Poll& poll : polls) EXPECT_TRUE(builder.add(poll));
  return builder.pack();
}

TEST(Block, EveryPollComesBackAsItWasPackedAndTheRollupIsTheirSum) {
  for (unsigned seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Poll> polls = random_polls(seed);
    const storage::Block block = pack(polls);
    const storage::BlockPolls stored(block, storage::Parts::all());
    ASSERT_EQ(stored.headers().size(), polls.size());
    Slice sum;
    for (std::size_t i = 0; i < polls.size(); ++i) {
      const Poll poll = stored.poll(i);
      const auto header = [](const Poll& of) {
        return std::tuple(of.id, of.time, of.listed, of.elapsed_cs, of.cpus, of.has_details);
      };
      ASSERT_EQ(header(poll), header(polls[i]));
      ASSERT_EQ(poll.host, polls[i].host);
      ASSERT_TRUE(std::ranges::equal(poll.rows[kByName], polls[i].rows[kByName],
                                     [](const SeriesRow& a, const SeriesRow& b) {
                                       return a.label == b.label && a.figures == b.figures;
                                     }));
      sum.add(Slice::of(poll));
    }
    Slice rollup;
    storage::read_rollup(block, storage::Parts::all(), rollup);
    Slice expired;
    storage::read_rollup(storage::pack_rollup(kMidnight, rollup), storage::Parts::all(), expired);
    EXPECT_TRUE(expired.series == rollup.series && expired.host == rollup.host &&
                expired.fullest == rollup.fullest);
    EXPECT_EQ(rollup.fullest, sum.fullest);
    Slice read_together;
    stored.sum(0, polls.size(), read_together);
    for (const Usage& usage : sum.names()) {
      for (std::size_t metric = 0; metric < kProcessMetrics.size(); ++metric)
        EXPECT_EQ(rollup.value(rollup.usage_of(usage.label), metric), sum.value(usage, metric)) << metric;
      EXPECT_EQ(rollup.peak(rollup.usage_of(usage.label), kCpu), sum.peak(usage, kCpu));
      // These decide the averages once other blocks are added, also where this one has none.
      for (const std::size_t metric : {kCpu, kRead, kWrite, kWait}) {
        const std::int64_t unknown_cs = usage.tallies[metric].unknown_cs;
        EXPECT_EQ(rollup.usage_of(usage.label).tallies[metric].unknown_cs, unknown_cs) << metric;
        EXPECT_EQ(read_together.usage_of(usage.label).tallies[metric].unknown_cs, unknown_cs) << metric;
      }
    }
  }
}

TEST(Block, PollsThatArePackedAFewAtATimeGiveTheSameBlockAsAllAtOnce) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Poll> polls = random_polls(seed);
    storage::BlockBuilder builder;
    for (std::size_t i = 0; i < polls.size(); ++i) {
      ASSERT_TRUE(builder.add(pack(std::span(polls).subspan(i, 1))));
      if (i % (1 + seed % 12) != 0) continue;
      const storage::Block so_far = std::exchange(builder, {}).pack();
      ASSERT_TRUE(builder.add(so_far));
    }
    const storage::Block in_steps = builder.pack();
    const storage::Block at_once = pack(polls);
    EXPECT_EQ(in_steps.host, at_once.host);
    EXPECT_EQ(in_steps.series, at_once.series);
    EXPECT_EQ(in_steps.digits, at_once.digits);
  }
}

TEST(Block, ANameWhoseFirstRatesAreUnknownStillUsedNothingBeforeItStarted) {
  std::vector<Poll> polls;
  for (std::int64_t minute = 0; minute < 5; ++minute) {
    Poll& poll = polls.emplace_back(Poll{{.id = minute,
                                          .time = kMidnight + 60 * minute,
                                          .listed = Listed::all,
                                          .elapsed_cs = 6000,
                                          .has_details = true}});
    if (minute >= 3) poll.rows[kByName].push_back({1, Sample("", {}, 1000, 1).figures});
  }
  polls.back().rows[kByName][0].figures[kWait] = 2400;
  for (std::size_t in_first = 1; in_first < polls.size(); ++in_first) {
    Slice sum;
    Slice second;
    storage::read_rollup(pack(std::span(polls).first(in_first)), storage::Parts::all(), sum);
    storage::read_rollup(pack(std::span(polls).subspan(in_first)), storage::Parts::all(), second);
    sum.add(second);
    EXPECT_EQ(sum.value(sum.usage_of(1), kWait), 10) << in_first;  // 24 s in the four minutes that are known
  }
}

TEST(Block, ASeriesThatNoPollListsIsNotInTheRollup) {
  std::vector<Poll> polls{{{.id = 1, .time = kMidnight}}};
  // A node is listed by its total, which the first lacks.
  polls[0].rows[kByNumaNode] = {{1, {std::nullopt, 500}}, {2, {1000, 500}}};
  Slice rollup;
  storage::read_rollup(pack(polls), storage::Parts::all(), rollup);
  ASSERT_EQ(rollup.series[kByNumaNode].size(), 1U);
  EXPECT_EQ(rollup.series[kByNumaNode][0].label, 2);
}

TEST(Block, AFigureThatDoesNotMoveOrThatAHostLacksCostsNothingForEachPoll) {
  const auto size_of = [](std::int64_t names) {
    std::vector<Poll> polls;
    for (std::int64_t minute = 0; minute < 60; ++minute) {
      Poll& poll = polls.emplace_back(
          Poll{{.id = minute, .time = kMidnight + 60 * minute, .listed = Listed::all, .elapsed_cs = 6000}});
      for (LabelId label = 1; label <= names; ++label)
        poll.rows[kByName].push_back({label, Sample("", 0, 12'345, 1).figures});
    }
    const storage::Block block = pack(polls);
    return block.series.size() + block.digits.size();
  };
  EXPECT_LE(size_of(200) - size_of(100), 100U * 8);  // 8 bytes a name for the whole hour
}

TEST(Block, ASeriesThatRisesAndFallsAsANameDoesSharesItsDigits) {
  std::mt19937_64 random(1);
  std::vector<Poll> names_alone;
  std::vector<Poll> with_twins;
  for (std::int64_t minute = 0; minute < 60; ++minute) {
    Poll poll{{.id = minute, .time = kMidnight + 60 * minute, .listed = Listed::all, .elapsed_cs = 6000}};
    const auto cpu = static_cast<std::int64_t>(random() % 5000);
    const auto memory = static_cast<std::int64_t>(50'000 + random() % 5000);
    poll.rows[kByName].push_back({1, Sample("", cpu, memory, 1).figures});
    names_alone.push_back(poll);
    poll.has_details = true;
    poll.rows[kByService].push_back({2, Sample("", cpu, memory + 700, 1).figures});
    // Commands are kept only at the polls at which they matter.
    if (memory > 52'000) poll.rows[kByCommand].push_back({3, Sample("", cpu, memory - 900, 1).figures});
    with_twins.push_back(poll);
  }
  const storage::Block block = pack(with_twins);
  // All that is added is the digit that tells at each poll whether the command was there.
  EXPECT_LE(block.digits.size(), pack(names_alone).digits.size() + 30);

  const storage::BlockPolls stored(block, storage::Parts::all());
  Slice sum;
  for (std::size_t i = 0; i < with_twins.size(); ++i) {
    sum.add(Slice::of(with_twins[i]));
    for (const Dimension dimension : kProcessDimensions) {
      EXPECT_TRUE(std::ranges::equal(stored.poll(i).rows[dimension], with_twins[i].rows[dimension], {},
                                     &SeriesRow::figures, &SeriesRow::figures))
          << i << " " << dimension;
    }
  }
  Slice rollup;
  storage::read_rollup(block, storage::Parts::all(), rollup);
  EXPECT_EQ(rollup.series[kByCommand].at(0).tallies[kMem].low,
            sum.series[kByCommand].at(0).tallies[kMem].low);
}

TEST(Block, AFigureThatSeldomChangesCostsOnlyItsChanges) {
  std::vector<Poll> polls;
  for (std::int64_t minute = 0; minute < 60; ++minute) {
    Poll& poll =
        polls.emplace_back(Poll{{.id = 1, .time = kMidnight, .listed = Listed::all, .elapsed_cs = 6000}});
    poll.rows[kByName].push_back({1, Sample("",
                                            minute == 7   ? 1234
                                            : minute == 8 ? 5
                                                          : 0,
                                            minute < 30 ? 1000 : 987'654, 1)
                                         .figures});
  }
  const storage::Block block = pack(polls);
  EXPECT_EQ(block.digits, "");
  EXPECT_LT(block.series.size(), 60U);
}

}  // namespace
}  // namespace hostwalk::test

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "common/error.hpp"
#include "common/text.hpp"
#include "tests/bench/bench.hpp"

namespace hostwalk::bench {
namespace {

int missed = 0;

void print(std::string_view what, double value, std::string_view unit, std::string_view verdict) {
  fmt::print("  {:<66} {:>9.4g} {:<5} {}\n", what, value, unit, verdict);
  std::fflush(stdout);
}

void judge(std::string_view what, double value, std::string_view unit, std::string_view target, bool met) {
  missed += met ? 0 : 1;
  print(what, value, unit, fmt::format("{} {}", met ? "meets" : "MISSES", target));
}

}  // namespace

void heading(std::string_view text) { fmt::print("\n{}\n", text); }

void figure(std::string_view what, double value, std::string_view unit) { print(what, value, unit, ""); }

void at_most(std::string_view what, double value, double limit, std::string_view unit) {
  judge(what, value, unit, fmt::format("<= {:.4g}", limit), value <= limit);
}

void at_least(std::string_view what, double value, double limit, std::string_view unit) {
  judge(what, value, unit, fmt::format(">= {:.4g}", limit), value >= limit);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

double milliseconds(const test::Words& command, std::string_view expected, int runs) {
  std::vector<double> times;
  for (int i = 0; i < runs; ++i) {
    const test::Outcome outcome = test::run(command);
    if (outcome.status != 0 || !contains(outcome.out, expected))
      throw Error("{} did not give {}: {}{}", command[0], expected, outcome.out.substr(0, 300), outcome.err);
    times.push_back(outcome.wall_seconds * 1000);
  }
  return median(times);
}

}  // namespace hostwalk::bench

int main(int argc, char** argv) try {
  using namespace hostwalk::bench;
  using Part = std::pair<std::string_view, void (*)()>;
  const std::vector<Part> parts{{"agent", agent},       {"poller", poller}, {"fleet", fleet},
                                {"store", store},       {"why", why},       {"upgrade", upgrade},
                                {"recorded", recorded}, {"scale", scale},   {"queries", queries},
                                {"rules", rules},       {"page", page}};
  const std::vector<std::string_view> wanted(argv + 1, argv + argc);
  for (const std::string_view name : wanted) {
    if (std::ranges::find(parts, name, &Part::first) != parts.end()) continue;
    fmt::print(stderr, "there is no benchmark '{}'; see scripts/bench\n", name);
    return 2;
  }
  for (const auto& [name, run] : parts) {
    // The recording takes an hour, so it is made only on request.
    if (wanted.empty() ? name != "recorded" : std::ranges::find(wanted, name) != wanted.end()) run();
  }
  return missed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

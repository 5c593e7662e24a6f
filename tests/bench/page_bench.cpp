#include "common/error.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/programs.hpp"

namespace hostwalk::bench {

void page() {
  using namespace test;
  heading("The web page in Chromium: 10,000 hosts of 140 names, and 70 minutes of polls");
  const Outcome outcome = Child({"node", source_file("tests/browser/bench.js")}).wait(20min);
  if (outcome.status != 0) throw Error("{}", outcome.err);
  for (const Row& row : parse_rows(outcome.out)) figure(row.text("what"), row.number("ms"), "ms");
}

}  // namespace hostwalk::bench

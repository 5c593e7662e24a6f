#pragma once

#include <string_view>
#include <vector>

#include "tests/support/child.hpp"

/// Every target is a ratio against a peer in the same run, or a bound that does not depend on the machine's
/// speed.
namespace hostwalk::bench {

void heading(std::string_view text);
void figure(std::string_view what, double value, std::string_view unit);
/// A figure with a target. One that is missed makes the run fail.
void at_most(std::string_view what, double value, double limit, std::string_view unit = "");
void at_least(std::string_view what, double value, double limit, std::string_view unit = "");

inline double megabytes(long kib) { return static_cast<double>(kib) * 1024 / 1e6; }
double median(std::vector<double> values);
/// The median time of a command, whose output must have `expected`.
double milliseconds(const test::Words& command, std::string_view expected, int runs = 7);

void agent();
void poller();
void fleet();
void scale();
void rules();
void queries();
void store();
void why();
void upgrade();
void recorded();
void page();

}  // namespace hostwalk::bench

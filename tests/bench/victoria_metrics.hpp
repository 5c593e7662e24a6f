#pragma once

#include "common/optional_int.hpp"
#include "tests/support/child.hpp"

namespace hostwalk::bench {

/// The polls of one name on one host.
struct NameSeries {
  std::string name;
  std::vector<UnixTime> times;
  std::vector<double> cpu_percent, memory_bytes, count;
};

/// A private VictoriaMetrics on loopback, with its cache off.
class VictoriaMetrics {
 public:
  VictoriaMetrics();

  /// The same series for each of the hosts. A figure without values is left out.
  void import(const test::Words& hosts, const std::vector<NameSeries>& names) const;
  /// Has it merge what was imported, and waits for that.
  void settle() const;
  test::Words query(const std::string& promql, UnixTime time) const;
  /// Stops it, and gives the size of its data and indexes.
  double bytes();

 private:
  std::string url(std::string_view path) const { return "http://" + address_ + std::string(path); }

  test::TempDir dir_;
  std::string address_ = "127.0.0.1:" + std::to_string(test::free_port());
  test::Child server_;
};

}  // namespace hostwalk::bench

#pragma once

#include "poller/query/usage_rows.hpp"

namespace hostwalk::query {

/// Keeps the rows that can still make the top, so that memory does not grow with the fleet.
class Ranking {
 public:
  Ranking(const Fleet& fleet, const Query& query) : fleet_(fleet), query_(query) {}

  /// False if the series is sure to be cut, so that its row need not be made.
  bool may_keep(const Slice& slice, const Usage& usage) const;
  /// With --fleet, rows of one label are added up.
  void add(LabelId label, const UsageRow& row);

  /// The rows within the limit, the highest first.
  std::vector<UsageRow>& cut();

 private:
  using Merit = std::pair<std::optional<double>, std::optional<double>>;

  /// Memory decides between equals, or CPU where the order is by memory.
  std::size_t tie_breaker() const { return !query_.by_growth && query_.by.first == kMem ? kCpu : kMem; }
  Merit merit_of(const UsageRow& row) const;

  const Fleet& fleet_;
  const Query& query_;
  std::vector<UsageRow> rows_;
  std::unordered_map<LabelId, std::size_t> places_;
  Merit least_kept_;
};

}  // namespace hostwalk::query

#include "poller/query/ranking.hpp"

namespace hostwalk::query {

Ranking::Merit Ranking::merit_of(const UsageRow& row) const {
  if (query_.compare_seconds) {
    const auto change = query_.by.value([&](std::size_t metric) { return row.metrics[metric].change; });
    return {change ? std::optional(std::abs(*change)) : std::nullopt,
            query_.by.value([&](std::size_t metric) { return row.metrics[metric].value; })};
  }
  return {query_.by_growth ? std::optional<double>(row.growth)
                           : query_.by.value([&](std::size_t metric) { return row.metrics[metric].rank; }),
          row.metrics[tie_breaker()].rank};
}

bool Ranking::may_keep(const Slice& slice, const Usage& usage) const {
  return query_.by_growth || query_.compare_seconds || least_kept_ == Merit() ||
         Merit(rank_of(query_.by, slice, usage, query_.at),
               rank_of({.first = tie_breaker()}, slice, usage, query_.at)) >= least_kept_;
}

void Ranking::add(LabelId label, const UsageRow& row) {
  if (query_.fleet) {
    const auto [place, is_new] = places_.try_emplace(label, rows_.size());
    if (!is_new) {
      rows_[place->second].add(row);
      return;
    }
  }
  rows_.push_back(row);
  fleet_.allow_points(rows_.size());
  constexpr std::size_t kSlack = 200;
  if (!query_.fleet && query_.limit > 0 && rows_.size() > kSlack &&
      (rows_.size() - kSlack) / 2 > query_.limit)
    least_kept_ = merit_of(cut().back());
}

std::vector<UsageRow>& Ranking::cut() {
  const std::size_t keep = query_.limit == 0 ? rows_.size() : std::min(query_.limit, rows_.size());
  std::ranges::partial_sort(rows_, rows_.begin() + static_cast<std::ptrdiff_t>(keep),
                            [&](const UsageRow& a, const UsageRow& b) {
                              if (const Merit of_a = merit_of(a), of_b = merit_of(b); of_a != of_b)
                                return of_a > of_b;
                              if (*a.name != *b.name || a.host != b.host || a.command == nullptr)
                                return std::tie(*a.name, a.host) < std::tie(*b.name, b.host);
                              return *a.command < *b.command;
                            });
  rows_.resize(keep);
  return rows_;
}

}  // namespace hostwalk::query

#pragma once

#include <variant>

#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

/// Gathers objects for one GET, each with the variable that gets its value. The agent may lack any of them.
class BatchedGet {
 public:
  BatchedGet() {
    constexpr std::size_t kUsualLength = 12;
    ids_.reserve(kUsualLength * snmp::Client::kMostValues);
    entries_.reserve(snmp::Client::kMostValues);
  }

  /// Asks for child(parent, suffix).
  template <typename FigureOrValue>
  void add(OidView parent, std::initializer_list<SubId> suffix, FigureOrValue& place) {
    ids_.insert(ids_.end(), parent.begin(), parent.end());
    ids_.insert(ids_.end(), suffix);
    entries_.push_back({parent.size() + suffix.size(), &place});
  }

  snmp::Task<> read(snmp::Client& client) {
    std::vector<OidView> names;
    names.reserve(entries_.size());
    const SubId* next = ids_.data();
    for (const Entry& each : entries_)
      names.emplace_back(std::exchange(next, next + each.name_length), each.name_length);
    std::vector<snmp::Value> values = co_await client.get_optional(std::move(names));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (OptionalInt* const* const figure = std::get_if<OptionalInt*>(&entries_[i].place)) {
        **figure = values[i].number;
      } else {
        *std::get<snmp::Value*>(entries_[i].place) = std::move(values[i]);
      }
    }
  }

 private:
  struct Entry {
    std::size_t name_length = 0;
    std::variant<OptionalInt*, snmp::Value*> place;
  };

  std::vector<SubId> ids_;  ///< all names, one after the other, which saves an allocation for each
  std::vector<Entry> entries_;
};

}  // namespace hostwalk::collect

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
    wanted_.reserve(snmp::Client::kMostValues);
  }

  /// Asks for child(parent, suffix).
  template <typename FigureOrValue>
  void add(OidView parent, std::initializer_list<SubId> suffix, FigureOrValue& place) {
    ids_.insert(ids_.end(), parent.begin(), parent.end());
    ids_.insert(ids_.end(), suffix);
    wanted_.push_back({parent.size() + suffix.size(), &place});
  }

  snmp::Task<> read(snmp::Client& client) {
    std::vector<OidView> names;
    names.reserve(wanted_.size());
    const SubId* next = ids_.data();
    for (const Wanted& each : wanted_)
      names.emplace_back(std::exchange(next, next + each.length), each.length);
    std::vector<snmp::Value> values = co_await client.get_optional(std::move(names));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (OptionalInt* const* const figure = std::get_if<OptionalInt*>(&wanted_[i].place)) {
        **figure = values[i].number;
      } else {
        *std::get<snmp::Value*>(wanted_[i].place) = std::move(values[i]);
      }
    }
  }

 private:
  struct Wanted {
    std::size_t length = 0;  ///< of its name
    std::variant<OptionalInt*, snmp::Value*> place;
  };

  std::vector<SubId> ids_;  ///< all names, one after the other, which saves an allocation for each
  std::vector<Wanted> wanted_;
};

}  // namespace hostwalk::collect

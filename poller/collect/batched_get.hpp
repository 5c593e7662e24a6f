#pragma once

#include <variant>

#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

/// Gathers objects for one GET, each with the variable that gets its value. The agent may lack any of them.
class BatchedGet {
 public:
  BatchedGet() {
    names_.reserve(snmp::Client::kMostValues);
    places_.reserve(snmp::Client::kMostValues);
  }

  template <typename FigureOrValue>
  void add(Oid name, FigureOrValue& place) {
    names_.push_back(std::move(name));
    places_.emplace_back(&place);
  }

  snmp::Task<> read(snmp::Client& client) {
    std::vector<snmp::Value> values = co_await client.get_optional(names_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (OptionalInt* const* const figure = std::get_if<OptionalInt*>(&places_[i])) {
        **figure = values[i].number;
      } else {
        *std::get<snmp::Value*>(places_[i]) = std::move(values[i]);
      }
    }
  }

 private:
  std::vector<Oid> names_;
  std::vector<std::variant<OptionalInt*, snmp::Value*>> places_;
};

}  // namespace hostwalk::collect

#pragma once

#include <chrono>

#include "tests/support/sim_agent.hpp"

namespace hostwalk::test {

/// A Linux host whose figures follow from its number and the clock, so that thousands cost no memory and
/// every right answer is known. It has 200 processes under 140 names, of which a sixth are busy.
class FleetMib : public SimMib {
 public:
  static constexpr std::size_t kProcesses = 200;
  static constexpr std::size_t kNames = 140;
  static constexpr std::int64_t kCpus = 8;

  /// With `churn`, ten idle processes are replaced every second by others with new names.
  explicit FleetMib(bool churn = false);

  /// Answers as this host does now, until the next call.
  void become(std::size_t host);

  std::optional<SimValue> get(OidView name) const override;
  std::optional<SimCell> next(OidView name) const override;

  /// While this is on, each figure that differs between hosts or times is a placeholder: four bytes, of which
  /// the first two are kPlaceholder. So a reply can be encoded once, and then filled in for any host.
  void use_placeholders(bool on) { uses_placeholders_ = on; }
  static constexpr std::int64_t kPlaceholder = 0x7A5A;
  /// The figure for the last two bytes of a placeholder.
  std::int64_t figure_for(std::size_t column, std::size_t process) const;

  static std::string process_name(std::size_t name);
  static std::int64_t cpu_percent(std::size_t host, std::size_t name);

 private:
  SubId pid(std::size_t process) const;
  std::int64_t figure_or_placeholder(std::size_t column, std::size_t process) const;
  SimValue cell(std::size_t column, std::size_t process) const;

  TableMib rest_;
  bool churn_;
  bool uses_placeholders_ = false;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::size_t host_ = 0;
  std::int64_t uptime_cs_ = 0;
};

}  // namespace hostwalk::test

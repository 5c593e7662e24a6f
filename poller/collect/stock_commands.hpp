#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <map>

#include "poller/config/settings.hpp"
#include "poller/snmp/client.hpp"
#include "poller/usage/credit.hpp"

namespace hostwalk::collect {

/// Paths and arguments make long replies, so they are asked for a few at a time.
inline constexpr std::size_t kProcessesInRequest = 16;

/// The command of a process, from what HOST-RESOURCES gives as its path and its arguments, in UTF-8.
std::string stock_command(std::string_view own_name, std::string_view path, std::string_view arguments,
                          bool keep_arguments);

/// Finds the commands behind the names that lead on a host with a stock agent. The path and the arguments of
/// a process are read once, when it first matters.
///
/// Most programs run no script, and their command only repeats their name. Those get no series of their own:
/// the name's series stands for the command, and gets the PID of its busiest process.
class StockCommands {
 public:
  /// Adds to `usage`, which was credited from `table`. `encoding` is the host's code page.
  snmp::Task<> add_to(usage::UsageByName& usage, const usage::ProcessTable& table, snmp::Client& client,
                      const std::string& encoding, bool keep_arguments);

  void forget() {
    known_.clear();
    plain_names_.clear();
  }

 private:
  struct Known {
    std::string name;
    usage::Ticks cpu_cs;  ///< a counter that falls is another process's
    std::string command;
  };
  /// A name that leads, or has led lately, with its processes, the busiest first.
  struct Name {
    Sample* sample = nullptr;
    bool leads = false;
    /// Each with its CPU in this poll.
    boost::container::small_vector<std::pair<const usage::Process*, OptionalInt>, 2> processes;
  };

  std::vector<Name> choose_names(usage::UsageByName& usage, const usage::ProcessTable& table);
  void forget_ended(const usage::ProcessTable& table);
  std::vector<const usage::Process*> choose_to_read(std::span<const Name> names, bool keep_arguments);
  bool is_plain(const Name& name, bool keep_arguments);

  std::map<std::uint32_t, Known> known_;  ///< by PID
  /// The names that are their own command, each with the polls since it last led.
  boost::container::flat_map<std::string, int> plain_names_;
};

}  // namespace hostwalk::collect

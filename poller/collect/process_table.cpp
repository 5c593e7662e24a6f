#include "poller/collect/process_table.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "mibs/standard_oids.hpp"

namespace hostwalk::collect {
namespace {

constexpr std::size_t kLongestName = 128;

/// Columns run side by side, so a cell's row is nearly always the last one, or a new one after it.
class RowJoiner {
 public:
  explicit RowJoiner(std::vector<usage::Process>& rows) : rows_(rows) {}

  usage::Process& row(std::uint32_t index) {
    if (rows_.empty() || rows_.back().index < index) rows_.emplace_back().index = index;
    if (rows_.back().index == index) return rows_.back();
    const auto place = std::ranges::lower_bound(rows_, index, {}, &usage::Process::index);
    return place->index == index ? *place : strays_[index];
  }

  void finish() {
    if (strays_.empty()) return;
    for (auto& [index, row] : strays_) {
      row.index = index;
      rows_.push_back(std::move(row));
    }
    std::ranges::sort(rows_, {}, &usage::Process::index);
  }

 private:
  std::vector<usage::Process>& rows_;
  std::map<std::uint32_t, usage::Process> strays_;  ///< rows that belong between two others
};

}  // namespace

snmp::Task<usage::ProcessTable> read_process_table(snmp::Client& client, std::size_t most_rows,
                                                   std::size_t expected_rows) {
  usage::ProcessTable table;
  table.rows.reserve(expected_rows + 16);
  RowJoiner joiner(table.rows);
  snmp::Walk walk{.most_rows = most_rows,
                  .expected_rows = expected_rows,
                  .title = "the process table",
                  .mend_for_limit = "raise max_processes in [poll]"};
  walk.columns = {mib::hrSWRunName, mib::hrSWRunPerfCPU, mib::hrSWRunPerfMem};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    if (index.size() != 1) return;
    usage::Process& row = joiner.row(static_cast<std::uint32_t>(index[0]));
    const OptionalInt figure = value.optional_int();
    if (column == 0) row.name = value.text.substr(0, kLongestName);
    if (column == 1 && figure) row.cpu_cs = static_cast<std::uint32_t>(*figure);
    // A negative size is an agent's way of saying that it does not know.
    if (column == 2 && figure <= mib::kSaturated) row.mem_kib = figure;
  };
  const snmp::WalkResult result = co_await client.walk(walk);
  joiner.finish();
  table.complete = result.complete;
  if (!result.complete) {
    std::erase_if(table.rows, [&](const usage::Process& row) {
      return result.reached.empty() || row.index > result.reached[0];
    });
  }
  co_return table;
}

}  // namespace hostwalk::collect

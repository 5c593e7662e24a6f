#include "tests/support/sim_agent.hpp"

#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "model/host_metrics.hpp"

namespace hostwalk::test {

std::optional<SimValue> TableMib::get(OidView name) const {
  const auto found = cells.find(Oid(name.begin(), name.end()));
  return found == cells.end() ? std::nullopt : std::optional(found->second);
}

std::optional<SimCell> TableMib::next(OidView name) const {
  if (auto odd = odd_next ? odd_next(name) : std::nullopt) return odd;
  const auto found = cells.upper_bound(Oid(name.begin(), name.end()));
  return found == cells.end() ? std::nullopt : std::optional(SimCell{found->first, found->second});
}

void TableMib::erase(const Oid& root) {
  std::erase_if(cells, [&](const auto& cell) { return starts_with(cell.first, root); });
}

void TableMib::set_process(SubId index, const std::string& name, std::int64_t cpu_cs, std::int64_t mem_kib) {
  set(mib::hrSWRunName, index, text(name));
  set(mib::hrSWRunPerfCPU, index, integer(cpu_cs));
  set(mib::hrSWRunPerfMem, index, integer(mem_kib));
}

void TableMib::erase_process(SubId index) {
  for (const Oid* column : {&mib::hrSWRunName, &mib::hrSWRunPerfCPU, &mib::hrSWRunPerfMem})
    cells.erase(child(*column, {index}));
}

void TableMib::set_cpus(SubId count) {
  erase(mib::hrProcessorLoad);
  for (SubId cpu = 0; cpu < count; ++cpu) set(mib::hrProcessorLoad, 196'608 + cpu, integer(1));
}

void TableMib::set_storage(SubId index, SubId type, const std::string& description, std::int64_t units,
                           std::int64_t size, std::int64_t used) {
  set(mib::hrStorageType, index, object_id(child(mib::hrStorageTypes, {type})));
  set(mib::hrStorageDescr, index, text(description));
  set(mib::hrStorageAllocationUnits, index, integer(units));
  set(mib::hrStorageSize, index, integer(size));
  set(mib::hrStorageUsed, index, integer(used));
}

void TableMib::add_our_agent(bool pss) {
  set(mib::hwAgentVersion, 0, text("simulated"));
  set(mib::hwSnapshotTime, 0, ticks(500));
  set(mib::hwDiscontinuity, 0, integer(1));
  set(mib::hwHostBusyTime, 0, counter64(0));
  set(mib::hwCpuCount, 0, integer(4));
  set(mib::hwVisibility, 0, integer(static_cast<int>(mib::Visibility::complete)));
  set(mib::hwMemoryMeasure, 0,
      integer(static_cast<int>(pss ? mib::MemoryMeasure::pss : mib::MemoryMeasure::rss)));
  cells.try_emplace(child(mib::hwNames, {0}), integer(0));
  for (const auto& [name, kib] : {std::pair("total_kib", 1000), {"available_kib", 500}, {"free_kib", 500}})
    cells[instance_of(kHostMetrics[host_metric_index(name)])] = counter64(kib);
}

void TableMib::set_name(const std::string& name, std::int64_t count, std::int64_t cpu_cs,
                        std::int64_t rss_kib, std::int64_t pss_kib) {
  const Oid index = string_index(name);
  if (cells.insert_or_assign(child(kNameCount, index), integer(count)).second)
    ++cells.at(child(mib::hwNames, {0})).number;
  cells[child(kNameCpuTime, index)] = counter64(cpu_cs);
  cells[child(kNameRss, index)] = counter64(rss_kib);
  cells[child(kNameSwap, index)] = counter64(0);
  if (cells.at(child(mib::hwMemoryMeasure, {0})).number == static_cast<int>(mib::MemoryMeasure::pss))
    cells[child(mib::hwNamePss, index)] = counter64(pss_kib);
}

std::optional<SimResponse> respond(const SimMib& mib, const snmp::Request& request, bool v1,
                                   const Quirks& quirks) {
  const bool is_bulk = request.operation == snmp::Operation::get_bulk;
  const std::size_t asked = request.names.size();
  const std::size_t scalars = is_bulk ? std::min(request.scalars, asked) : asked;
  const std::size_t count =
      is_bulk ? std::min(scalars + (asked - scalars) * request.repetitions, quirks.most_values) : asked;
  if (count > quirks.silent_above || (is_bulk && (v1 || quirks.ignores_bulk))) return std::nullopt;
  if (count > quirks.too_big_above) return SimResponse{snmp::ErrorStatus::too_big};
  // An error names a place in the request, also where a later repetition met it.
  const auto fail = [&](snmp::ErrorStatus error, std::size_t value) {
    const std::size_t place = value < asked ? value : scalars + (value - scalars) % (asked - scalars);
    return SimResponse{error, quirks.names_no_culprit ? 0 : static_cast<long>(place + 1)};
  };
  if (count > quirks.general_error_above) return fail(snmp::ErrorStatus::general, asked - 1);
  if (is_bulk && quirks.bulk_error) return fail(*quirks.bulk_error, 0);

  SimResponse response;
  response.cells.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const OidView name = i < asked ? request.names[i] : OidView(response.cells[i - (asked - scalars)].name);
    std::optional<SimCell> cell;
    if (request.operation != snmp::Operation::get) {
      cell = mib.next(name);
    } else if (auto value = mib.get(name)) {
      cell = {{name.begin(), name.end()}, std::move(*value)};
    }
    if (cell ? v1 && cell->value.type == SnmpType::counter64 : v1 || quirks.ends_with_no_such_name)
      return fail(snmp::ErrorStatus::no_such_name, i);
    if (cell && quirks.broken && starts_with(cell->name, *quirks.broken))
      return fail(snmp::ErrorStatus::general, i);
    const SnmpType absent =
        request.operation == snmp::Operation::get ? SnmpType::no_such_object : SnmpType::end_of_mib_view;
    response.cells.push_back(cell ? std::move(*cell) : SimCell{{name.begin(), name.end()}, {absent}});
  }
  return response;
}

}  // namespace hostwalk::test

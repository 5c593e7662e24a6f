#include "tests/support/sim_agent.hpp"

#include "mibs/standard_oids.hpp"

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

std::optional<SimResponse> respond(const SimMib& mib, const snmp::Request& request, bool v1,
                                   const Quirks& quirks) {
  const bool is_bulk = request.operation == snmp::Operation::get_bulk;
  const std::size_t asked = request.names.size();
  const std::size_t scalars = is_bulk ? std::min(request.scalars, asked) : asked;
  const std::size_t count =
      is_bulk ? std::min(scalars + (asked - scalars) * request.repetitions, quirks.most_values) : asked;
  if (count > quirks.silent_above || (is_bulk && (v1 || quirks.ignores_bulk))) return std::nullopt;
  if (count > quirks.too_big_above) return SimResponse{snmp::ErrorStatus::too_big};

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
    if (v1 && (!cell || cell->value.type == SnmpType::counter64))
      return SimResponse{snmp::ErrorStatus::no_such_name, static_cast<long>(i + 1)};
    const SnmpType absent =
        request.operation == snmp::Operation::get ? SnmpType::no_such_object : SnmpType::end_of_mib_view;
    response.cells.push_back(cell ? std::move(*cell) : SimCell{{name.begin(), name.end()}, {absent}});
  }
  return response;
}

}  // namespace hostwalk::test

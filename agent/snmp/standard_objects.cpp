#include <fmt/format.h>

#include <ctime>

#include "agent/snmp/catalog.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::agent {
namespace {

using enum SnmpType;
using mib::StorageType;

const Oid kNoProduct{0, 0};

Value cut(std::string_view text, std::size_t most) { return std::string(text.substr(0, most)); }

/// RFC 2579's DateAndTime.
std::string date_and_time() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const int year = local.tm_year + 1900;
  const auto offset_minutes = static_cast<int>(std::abs(local.tm_gmtoff) / 60);
  std::string bytes;
  for (const int part :
       {year >> 8, year & 0xFF, local.tm_mon + 1, local.tm_mday, local.tm_hour, local.tm_min, local.tm_sec, 0,
        int{local.tm_gmtoff < 0 ? '-' : '+'}, offset_minutes / 60, offset_minutes % 60}) {
    bytes += static_cast<char>(part);
  }
  return bytes;
}

void add_system(Module& module) {
  constexpr std::int64_t kFirstDiskDevice = 393'216;
  const auto add = [&](SubId id, SnmpType type, std::function<Value(View&)> read) {
    module.regions.push_back(child(mib::hrSystem, {id}));
    module.objects.push_back(scalar(module.regions.back(), type, std::move(read)));
  };
  add(1, timeticks, [](View& view) { return view.host().uptime_cs; });
  add(2, octets, [](View&) { return date_and_time(); });
  add(3, integer, [](View&) { return kFirstDiskDevice; });
  add(4, octets, [](View& view) {
    return view.host().boot_parameters ? cut(*view.host().boot_parameters, 128) : Value();
  });
  add(5, gauge32, [](View& view) { return view.host().users; });
  add(6, gauge32, [](View& view) {
    return view.processes().processes.empty() ? Value() : std::ssize(view.processes().processes);
  });
  add(7, integer, [](View&) { return 0; });  // no fixed maximum
}

struct StorageRow {
  SubId index = 0;
  StorageType type = StorageType::other;
  std::string_view description;
  OptionalInt unit_bytes, size, used;

  /// Takes larger units until `largest`, the most that the size can be, fits. So the units do not move.
  StorageRow fitted(OptionalInt largest) && {
    for (largest = std::max(largest, size); largest > INT32_MAX && unit_bytes <= INT32_MAX / 2;
         *largest /= 2) {
      *unit_bytes *= 2;
      for (OptionalInt* amount : {&size, &used}) {
        if (*amount) **amount /= 2;
      }
    }
    return *this;
  }
};

constexpr std::array<SubId, 7> kMemoryRowIndexes{1, 3, 6, 7, 8, 10, 11};

/// Without a size, the row is not served.
StorageRow memory_row(const HostMemory& host, SubId index) {
  const Memory& memory = host.memory;
  const OptionalInt used = subtract_if_known(memory.total_kib, memory.free_kib);
  const auto row = [&](StorageType type, std::string_view description, OptionalInt size_kib,
                       OptionalInt used_kib) {
    return StorageRow{index, type, description, 1024, size_kib, used_kib}.fitted(
        type == StorageType::virtual_memory ? size_kib : memory.total_kib);
  };
  switch (index) {
    case 1: return row(StorageType::ram, "Physical memory", memory.total_kib, used);
    case 3:
      return row(StorageType::virtual_memory, "Virtual memory",
                 add_if_known(memory.total_kib, memory.swap_total_kib),
                 add_if_known(used, memory.swap_used_kib));
    case 6:
      return row(StorageType::other, "Memory buffers", memory.buffers_kib ? memory.total_kib : std::nullopt,
                 memory.buffers_kib);
    case 7: return row(StorageType::other, "Cached memory", host.snmpd_cached_kib(), host.snmpd_cached_kib());
    case 8: return row(StorageType::other, "Shared memory", memory.shared_kib, memory.shared_kib);
    case 10:
      return row(StorageType::virtual_memory, "Swap space", memory.swap_total_kib, memory.swap_used_kib);
    default: return row(StorageType::other, "Available memory", memory.available_kib, 0);
  }
}

std::optional<StorageRow> storage_row(View& view, std::size_t row) {
  if (row < kMemoryRowIndexes.size()) {
    const StorageRow memory = memory_row(view.host().memory, kMemoryRowIndexes[row]);
    return memory.size ? std::optional(memory) : std::nullopt;
  }
  const FileSystem& system = view.file_systems().as_in_snmpd[row - kMemoryRowIndexes.size()];
  const StorageType type =
      system.mount.kind == Mount::Kind::network ? StorageType::network_disk : StorageType::fixed_disk;
  if (!system.space) return StorageRow{system.index, type, system.mount.path};
  return StorageRow{system.index,         type,
                    system.mount.path,    system.space->block_bytes,
                    system.space->blocks, system.space->blocks_used}
      .fitted({});
}

void add_storage(Module& module) {
  module.regions.push_back(mib::hrMemorySize);
  module.objects.push_back(scalar(mib::hrMemorySize, integer,
                                  [](View& view) { return saturated(view.host().memory.memory.total_kib); }));

  static const Rows rows{
      [](View& view) { return kMemoryRowIndexes.size() + view.file_systems().as_in_snmpd.size(); },
      [](View& view, std::size_t row, Oid& name) {
        name.push_back(row < kMemoryRowIndexes.size()
                           ? kMemoryRowIndexes[row]
                           : view.file_systems().as_in_snmpd[row - kMemoryRowIndexes.size()].index);
      }};
  const Table<std::optional<StorageRow>> table{module.objects, mib::hrStorageEntry, &rows, storage_row};
  const auto column = [&](SubId id, SnmpType type, Value (*read)(const StorageRow&)) {
    table.column(id, type,
                 [read](const std::optional<StorageRow>& row) { return row ? read(*row) : Value(); });
  };
  column(1, integer, [](const StorageRow& row) { return Value(static_cast<std::int64_t>(row.index)); });
  column(2, oid, [](const StorageRow& row) {
    return Value(child(mib::hrStorageTypes, {static_cast<SubId>(row.type)}));
  });
  column(3, octets, [](const StorageRow& row) { return cut(row.description, 255); });
  column(4, integer, [](const StorageRow& row) { return saturated(row.unit_bytes); });
  column(5, integer, [](const StorageRow& row) { return saturated(row.size); });
  column(6, integer, [](const StorageRow& row) { return saturated(row.used); });
  // Column 7, allocation failures, is unknown. It is taken over too, or snmpd would visit each mount to learn
  // that.
  for (SubId id = 1; id <= 7; ++id) module.regions.push_back(child(mib::hrStorageEntry, {id}));
}

void add_processors(Module& module) {
  static constexpr SubId kFirstProcessorDevice = 196'608;
  static const Rows rows{[](View& view) { return view.host().processors.size(); },
                         [](View& view, std::size_t row, Oid& name) {
                           name.push_back(kFirstProcessorDevice + view.host().processors[row].number);
                         }};
  module.objects.push_back(
      {mib::hrProcessorFrwID, oid, &rows, [](View&, std::size_t) { return kNoProduct; }});
  module.objects.push_back({mib::hrProcessorLoad, integer, &rows, [](View& view, std::size_t row) {
                              return view.host().processors[row].load_percent;
                            }});
  module.regions.insert(module.regions.end(), {mib::hrProcessorFrwID, mib::hrProcessorLoad});
}

mib::RunStatus run_status(const ProcessStat& stat) {
  if (stat.is_dead()) return mib::RunStatus::invalid;
  if (stat.state == 'R') return mib::RunStatus::running;
  return stat.state == 'D' || stat.state == 'T' || stat.state == 't' ? mib::RunStatus::not_runnable
                                                                     : mib::RunStatus::runnable;
}

void add_processes(Module& module) {
  const Table<const Process&> run{module.objects, child(mib::hrSWRunTable, {1}), &kProcessRows, process_at};
  run.column(1, integer, [](const Process& process) { return process.pid; });
  run.column(2, octets, [](const Process& process) { return cut(process.identity->kernel_name, 64); });
  run.column(3, oid, [](const Process&) { return kNoProduct; });
  // Empty where unknown, as the MIB has it: managers expect every cell of this table.
  run.column(4, octets,
             [](const Process& process) { return cut(process.identity->path(), mib::kLongestRunText); });
  run.column(5, octets,
             [](const Process& process) { return cut(process.identity->arguments(), mib::kLongestRunText); });
  run.column(6, integer, [](const Process& process) {
    return static_cast<int>(process.stat.is_kernel_thread ? mib::RunType::operating_system
                                                          : mib::RunType::application);
  });
  run.column(7, integer, [](const Process& process) { return static_cast<int>(run_status(process.stat)); });

  const Table<const Process&> perf{module.objects, child(mib::hrSWRunPerfTable, {1}), &kProcessRows,
                                   process_at};
  // A counter, though an Integer32: it must wrap for differences to stay right.
  perf.column(1, integer, [](const Process& process) {
    return static_cast<std::int32_t>(process.stat.cpu_ns / kNsPerCs);
  });
  perf.column(2, integer, [](const Process& process) { return saturated(process.stat.rss_kib); });
  module.regions.insert(module.regions.end(), {mib::hrSWRunTable, mib::hrSWRunPerfTable});
}

void add_ucd_memory(Module& module) {
  static constexpr std::int64_t kMinimumSwapKib = 16'000;  // snmpd's default
  const auto add = [&](SubId id, SnmpType type, auto read) {
    module.objects.push_back(scalar(child(mib::ucdMemory, {id}), type,
                                    [read](View& view) -> Value { return read(view.host().memory); }));
  };
  const auto add_both = [&](mib::UcdFigure ids, OptionalInt (*read)(const HostMemory&)) {
    add(ids.narrow, integer, [read](const HostMemory& host) { return saturated(read(host)); });
    add(ids.wide, counter64, read);
  };
  add(1, integer, [](const HostMemory&) { return 0; });
  add(2, octets, [](const HostMemory&) { return std::string("swap"); });
  add_both(mib::memTotalSwap, [](const HostMemory& host) { return host.memory.swap_total_kib; });
  add_both(mib::memAvailSwap, [](const HostMemory& host) { return host.swap_free_kib; });
  add_both(mib::memTotalReal, [](const HostMemory& host) { return host.memory.total_kib; });
  add_both(mib::memAvailReal, [](const HostMemory& host) { return host.memory.free_kib; });
  add_both(mib::memTotalFree,
           [](const HostMemory& host) { return add_if_known(host.memory.free_kib, host.swap_free_kib); });
  add_both(mib::memMinimumSwap, [](const HostMemory&) { return OptionalInt(kMinimumSwapKib); });
  add_both(mib::memShared, [](const HostMemory& host) { return host.memory.shared_kib; });
  add_both(mib::memBuffer, [](const HostMemory& host) { return host.memory.buffers_kib; });
  add_both(mib::memCached, [](const HostMemory& host) { return host.snmpd_cached_kib(); });
  add(mib::memSysAvail.back(), counter64, [](const HostMemory& host) { return host.memory.available_kib; });
  add(100, integer, [](const HostMemory& host) {
    return host.swap_free_kib ? Value(host.swap_free_kib > kMinimumSwapKib ? 0 : 1) : Value();
  });
  add(101, octets, [](const HostMemory& host) -> Value {
    if (!host.swap_free_kib) return {};
    return host.swap_free_kib > kMinimumSwapKib
               ? std::string()
               : fmt::format("Running out of swap space ({})", *host.swap_free_kib);
  });
  module.regions.push_back(mib::ucdMemory);
  module.inner_regions = {child(mib::ucdMemory, {100}), child(mib::ucdMemory, {101})};
}

}  // namespace

// Between two registrations the longer OID wins, and only then the priority. So each region is exactly what
// snmpd registers: a wider one would override nothing, a narrower one would mix our rows with snmpd's, and an
// instance would stay missing from snmpd's walks after we exit.
Module standard_module() {
  Module module;
  add_system(module);
  add_storage(module);
  add_processors(module);
  add_processes(module);
  add_ucd_memory(module);
  return module;
}

}  // namespace hostwalk::agent

#include <cmath>

#include "agent/snmp/catalog.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "model/host_metrics.hpp"

namespace hostwalk::agent {
namespace {

using enum SnmpType;
using Objects = std::vector<Object>;

Value hundredths(std::optional<double> share) { return share ? Value(std::llround(*share * 100)) : Value(); }

void add_snapshot(Objects& objects) {
  const auto of_snapshot = [&](const Oid& name, SnmpType type, Value (*read)(const ProcessSnapshot&)) {
    objects.push_back(scalar(name, type, [read](View& view) {
      return view.processes().time_cs ? read(view.processes()) : Value();
    }));
  };
  objects.push_back(scalar(mib::hwAgentVersion, octets, [](View&) { return std::string(HOSTWALK_VERSION); }));
  of_snapshot(mib::hwSnapshotTime, timeticks,
              [](const ProcessSnapshot& snapshot) { return Value(snapshot.time_cs); });
  objects.push_back(
      scalar(mib::hwDiscontinuity, gauge32, [](View& view) { return view.agent().discontinuity(); }));
  of_snapshot(mib::hwHostBusyTime, counter64,
              [](const ProcessSnapshot& snapshot) { return Value(snapshot.host_busy_cs); });
  of_snapshot(mib::hwCpuCount, gauge32, [](const ProcessSnapshot& snapshot) { return Value(snapshot.cpus); });
  of_snapshot(mib::hwVisibility, integer, [](const ProcessSnapshot& snapshot) {
    return Value(
        static_cast<int>(snapshot.restricted ? mib::Visibility::restricted : mib::Visibility::complete));
  });
  objects.push_back(scalar(mib::hwExitAccounting, integer, [](View& view) {
    return static_cast<int>(view.agent().has_exit_records() ? mib::ExitAccounting::taskstats
                                                            : mib::ExitAccounting::parents);
  }));
  objects.push_back(scalar(mib::hwMemoryMeasure, integer, [](View& view) {
    return static_cast<int>(view.agent().settings().pss ? mib::MemoryMeasure::pss : mib::MemoryMeasure::rss);
  }));
  objects.push_back(scalar(mib::hwExecEvents, integer, [](View& view) {
    return static_cast<int>(view.agent().has_exec_events() ? mib::ExecEvents::received
                                                           : mib::ExecEvents::unavailable);
  }));
}

Value command_line(const Identity& identity) {
  if (!identity.words) return {};
  std::string text = *identity.words;
  std::ranges::replace(text, '\0', ' ');
  return text;
}

void add_processes(Objects& objects) {
  const Table<const Process&> table{objects, mib::hwProcessEntry, &kProcessRows, process_at};
  table.column(2, timeticks, [](const Process& process) { return process.stat.start_cs; });
  table.column(3, integer, [](const Process& process) { return process.stat.parent; });
  table.column(4, gauge32, [](const Process& process) { return process.identity->effective_uid; });
  table.column(5, octets, [](const Process& process) {
    return process.identity->effective_uid ? Value(process.identity->effective_user.substr(0, 255)) : Value();
  });
  table.column(6, counter64, [](const Process& process) { return process.stat.cpu_ns / kNsPerCs; });
  table.column(7, octets, [](const Process& process) { return process.identity->owner->name; });
  table.column(8, octets, [](const Process& process) { return command_line(*process.identity); });
}

void add_memory(Objects& objects) {
  const auto add = [&](const Oid& group, SubId id, SnmpType type, auto read) {
    objects.push_back(
        scalar(child(group, {id}), type, [read](View& view) -> Value { return read(view.host().memory); }));
  };
  for (const HostMetric& metric : kHostMetrics) {
    if (metric.mib_id == 0) continue;
    Oid name = instance_of(metric);
    name.pop_back();
    objects.push_back(
        scalar(name, metric.unit == Unit::percent ? gauge32 : counter64, [&metric](View& view) -> Value {
          return figure_of(metric, view.host().memory.memory, &view.host().memory.detail, view.host().load);
        }));
  }
  add(mib::hwMemory, 11, gauge32,
      [](const HostMemory& host) { return hundredths(used_percent(host.memory)); });
  add(mib::hwMemory, 12, integer, [](const HostMemory& host) {
    return host.memory.rule ? Value(static_cast<int>(*host.memory.rule)) : Value();
  });
  SubId id = 13;
  for (const auto member :
       {&HostMemory::slab_reclaimable_kib, &HostMemory::low_total_kib, &HostMemory::low_free_kib,
        &HostMemory::high_total_kib, &HostMemory::high_free_kib}) {
    add(mib::hwMemory, id++, counter64, [member](const HostMemory& host) { return host.*member; });
  }
  add(mib::hwMemory, 18, integer, [](const HostMemory& host) {
    return saturated(unaccounted_kib(host.memory.total_kib, host.detail.pools));
  });
  add(mib::hwMemory, 19, counter64,
      [](const HostMemory& host) { return classic(host.memory, false).combined_total_kib; });
  for (const bool with_buffers : {false, true}) {
    const SubId first = with_buffers ? 24 : 20;
    add(mib::hwMemory, first, counter64,
        [=](const HostMemory& host) { return classic(host.memory, with_buffers).used_kib; });
    add(mib::hwMemory, first + 1, gauge32,
        [=](const HostMemory& host) { return hundredths(classic(host.memory, with_buffers).used_percent); });
    add(mib::hwMemory, first + 2, counter64,
        [=](const HostMemory& host) { return classic(host.memory, with_buffers).combined_used_kib; });
    add(mib::hwMemory, first + 3, gauge32, [=](const HostMemory& host) {
      return hundredths(classic(host.memory, with_buffers).combined_used_percent);
    });
  }
}

void add_pools(Objects& objects) {
  static const Rows rows{[](View&) { return kPoolNames.size(); },
                         [](View&, std::size_t row, Oid& name) { name.push_back(row + 1); }};
  objects.push_back({child(mib::hwPoolEntry, {2}), octets, &rows, [](View& view, std::size_t row) {
                       return view.host().memory.detail.pools.at(row) ? Value(std::string(kPoolNames.at(row)))
                                                                      : Value();
                     }});
  objects.push_back({mib::hwPoolSize, counter64, &rows,
                     [](View& view, std::size_t row) { return view.host().memory.detail.pools.at(row); }});
}

const NumaNode& node_at(View& view, std::size_t row) { return view.host().memory.detail.nodes[row]; }

void add_nodes(Objects& objects) {
  static const Rows rows{
      [](View& view) { return view.host().memory.detail.nodes.size(); },
      [](View& view, std::size_t row, Oid& name) { name.push_back(node_at(view, row).node + 1); }};
  const Table<const NumaNode&> table{objects, mib::hwNodeEntry, &rows, node_at};
  table.column(mib::hwNodeTotal.back(), counter64, [](const NumaNode& node) { return node.total_kib; });
  table.column(mib::hwNodeFree.back(), counter64, [](const NumaNode& node) { return node.free_kib; });
  table.column(4, counter64,
               [](const NumaNode& node) { return subtract_if_known(node.total_kib, node.free_kib); });
  table.column(5, integer, [](const NumaNode& node) { return node.node; });
}

void add_slabs(Objects& objects) {
  const auto add = [&](SubId id, SnmpType type, auto read) {
    objects.push_back(scalar(child(mib::hwSlab, {id}), type, [read](View& view) {
      return view.slabs().total ? Value(read(*view.slabs().total)) : Value();
    }));
  };
  add(1, counter64, [](const SlabCache& total) { return total.pages_used; });
  add(2, counter64, [](const SlabCache& total) { return total.pages_free; });
  SubId id = 3;
  for (const auto member :
       {&SlabCache::objects_used, &SlabCache::objects_free, &SlabCache::bytes_used, &SlabCache::bytes_free}) {
    add(id++, counter64, [member](const SlabCache& total) { return total.*member; });
  }
  add(7, gauge32, [](const SlabCache& total) { return hundredths(total.used_percent()); });
  add(8, counter64, [](const SlabCache& total) { return total.overhead_bytes; });
}

void add_load(Objects& objects) {
  for (const auto& [name, member] :
       {std::pair(mib::hwLoadAverage, &Load::load1), std::pair(mib::hwPressureCpu, &Load::pressure_cpu),
        std::pair(mib::hwPressureIo, &Load::pressure_io)})
    objects.push_back(scalar(name, gauge32, [member](View& view) { return view.host().load.*member; }));
  for (const auto& [name, member] :
       {std::pair(mib::hwCpuUser, &CpuTime::user_cs), std::pair(mib::hwCpuSystem, &CpuTime::system_cs),
        std::pair(mib::hwCpuIdle, &CpuTime::idle_cs), std::pair(mib::hwCpuIoWait, &CpuTime::iowait_cs),
        std::pair(mib::hwCpuSteal, &CpuTime::steal_cs)}) {
    objects.push_back(scalar(name, counter64, [member](View& view) {
      return view.host().cpu_time ? Value((*view.host().cpu_time).*member) : Value();
    }));
  }
}

const FileSystem& file_system_at(View& view, std::size_t row) { return view.file_systems().real[row]; }

void add_file_systems(Objects& objects) {
  static const Rows rows{
      [](View& view) { return view.file_systems().real.size(); },
      [](View& view, std::size_t row, Oid& name) { name.push_back(file_system_at(view, row).index); }};
  const Table<const FileSystem&> table{objects, mib::hwFileSystemEntry, &rows, file_system_at};
  table.column(mib::hwFileSystemMount, octets,
               [](const FileSystem& system) { return system.mount.path.substr(0, 2048); });
  const auto of_space = [&](SubId id, SnmpType type, Value (*read)(const Space&)) {
    table.column(id, type,
                 [read](const FileSystem& system) { return system.space ? read(*system.space) : Value(); });
  };
  of_space(mib::hwFileSystemSize, counter64,
           [](const Space& space) { return Value(space.kib(space.blocks)); });
  of_space(mib::hwFileSystemUsed, counter64,
           [](const Space& space) { return Value(space.kib(space.blocks_used)); });
  of_space(mib::hwFileSystemAvailable, counter64,
           [](const Space& space) { return Value(space.kib(space.blocks_available)); });
  of_space(mib::hwFileSystemInodes, counter64,
           [](const Space& space) { return space.inodes > 0 ? Value(space.inodes) : Value(); });
  of_space(mib::hwFileSystemInodesUsed, counter64,
           [](const Space& space) { return space.inodes > 0 ? Value(space.inodes_used) : Value(); });
  of_space(mib::hwFileSystemUsedPercent, gauge32, [](const Space& space) {
    return hundredths(percent(space.blocks_used, space.blocks_used + space.blocks_available));
  });
}

}  // namespace

Module hostwalk_module() {
  Module module{{mib::hostwalkMIB}};
  for (const auto add : {add_snapshot, add_usage_tables, add_processes, add_memory, add_pools, add_nodes,
                         add_slabs, add_load, add_file_systems})
    add(module.objects);
  return module;
}

}  // namespace hostwalk::agent

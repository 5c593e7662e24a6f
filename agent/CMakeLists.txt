add_library(hostwalk_agent STATIC
  linux/exit_records.cpp linux/files.cpp linux/meminfo.cpp linux/mounts.cpp linux/process.cpp linux/read_guard.cpp
  linux/slabs.cpp linux/system.cpp
  measure/footprint.cpp measure/recorder.cpp measure/spec.cpp measure/supervisor.cpp measure/witness.cpp
  snapshot/file_systems.cpp snapshot/host.cpp snapshot/ledger.cpp snapshot/names.cpp snapshot/processes.cpp
  snapshot/parent_debts.cpp snapshot/process.cpp snapshot/scanner.cpp snapshot/snapshots.cpp snapshot/worker.cpp
  snmp/catalog.cpp snmp/hostwalk_objects.cpp snmp/standard_objects.cpp snmp/system_objects.cpp snmp/walks.cpp
  settings.cpp)
target_link_libraries(hostwalk_agent PUBLIC hostwalk_model PRIVATE PkgConfig::MNL)

add_executable(hostwalk-agent cli/main.cpp cli/measure_command.cpp cli/memory_command.cpp snmp/handler.cpp
  snmp/library.cpp snmp/standalone.cpp snmp/subagent.cpp)
target_link_libraries(hostwalk-agent PRIVATE hostwalk_agent hostwalk_netsnmp NetSnmp::netsnmpagent CLI11::CLI11)

add_library(hostwalk_mibs STATIC group_rules.cpp memory.cpp memory_report.cpp oid.cpp process_name.cpp
  zfs_arc.cpp)
target_link_libraries(hostwalk_mibs PUBLIC hostwalk_common)

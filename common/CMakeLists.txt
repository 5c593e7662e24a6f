add_library(hostwalk_common STATIC
  config_table.cpp duration.cpp encoding.cpp file.cpp log.cpp report.cpp report_table.cpp text.cpp time_text.cpp)
target_link_libraries(hostwalk_common PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog Boost::json tomlplusplus::tomlplusplus)
target_compile_definitions(hostwalk_common PUBLIC HOSTWALK_VERSION="${PROJECT_VERSION}")

# Net-SNMP's process-wide set-up, which both programs need.
add_library(hostwalk_netsnmp STATIC netsnmp.cpp)
target_link_libraries(hostwalk_netsnmp PUBLIC hostwalk_common NetSnmp::netsnmp)

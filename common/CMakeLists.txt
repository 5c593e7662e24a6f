add_library(hostwalk_common STATIC
  config_table.cpp duration.cpp encoding.cpp file.cpp json_text.cpp log.cpp report.cpp report_table.cpp text.cpp
  time_text.cpp toml_limits.cpp written_time.cpp)
# hostwalk-agent links this, so it takes only headers of Boost, and only those that 1.74 has.
target_link_libraries(hostwalk_common PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog Boost::headers nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_compile_definitions(hostwalk_common PUBLIC HOSTWALK_VERSION="${PROJECT_VERSION}")

# Net-SNMP's process-wide set-up, which both programs need.
add_library(hostwalk_netsnmp STATIC netsnmp.cpp)
target_link_libraries(hostwalk_netsnmp PUBLIC hostwalk_common NetSnmp::netsnmp)

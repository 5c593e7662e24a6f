file(GLOB sources CONFIGURE_DEPENDS linux/*.cpp measure/*.cpp snapshot/*.cpp snmp/*_objects.cpp)
add_library(hostwalk_agent STATIC ${sources} snmp/catalog.cpp snmp/walks.cpp settings.cpp)
target_link_libraries(hostwalk_agent PUBLIC hostwalk_model PRIVATE PkgConfig::MNL nlohmann_json::nlohmann_json)

add_executable(hostwalk-agent cli/main.cpp cli/measure_command.cpp cli/memory_command.cpp snmp/handler.cpp
  snmp/library.cpp snmp/shortcut.cpp snmp/standalone.cpp snmp/subagent.cpp)
target_link_libraries(hostwalk-agent PRIVATE hostwalk_agent hostwalk_netsnmp NetSnmp::netsnmpagent CLI11::CLI11)

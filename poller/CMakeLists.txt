# Pure arithmetic: no I/O and no clock.
add_library(hostwalk_usage STATIC usage/baseline.cpp usage/credit.cpp usage/elapsed.cpp usage/tracker.cpp)
target_include_directories(hostwalk_usage SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(hostwalk_usage PUBLIC hostwalk_mibs PRIVATE Boost::headers)

add_library(hostwalk_poller STATIC
  snmp/client.cpp snmp/codec.cpp snmp/resolver.cpp snmp/session.cpp snmp/transport.cpp snmp/usm.cpp
  collect/facts.cpp collect/host_poller.cpp collect/host_figures.cpp collect/name_table.cpp
  collect/process_limits.cpp collect/process_names.cpp collect/process_table.cpp collect/round_log.cpp collect/schedule.cpp
  collect/scheduler.cpp
  config/address.cpp config/auth.cpp config/csv.cpp config/host_list.cpp config/outputs.cpp
  config/settings.cpp config/shard.cpp config/targets.cpp
  alerts/condition.cpp alerts/watches.cpp
  query/check.cpp query/commands.cpp query/fleet.cpp query/growth.cpp query/query.cpp query/status.cpp query/steps.cpp query/timeline.cpp query/top.cpp)
target_link_libraries(hostwalk_poller PUBLIC hostwalk_usage hostwalk_storage hostwalk_netsnmp Boost::headers CURL::libcurl)
target_compile_definitions(hostwalk_poller PUBLIC BOOST_ASIO_NO_DEPRECATED)

file(GLOB page CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js web/page/*.svg)
list(APPEND page ${DYGRAPHS_DIR}/dygraph.min.js ${DYGRAPHS_DIR}/dygraph.min.css)
add_custom_command(OUTPUT assets.cpp DEPENDS ${page} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=assets.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

# What leaves the poller, or is served by it.
add_library(hostwalk_outputs STATIC
  export/alert_delivery.cpp export/command_sender.cpp export/snmp_sender.cpp
  export/exposition.cpp export/follower.cpp export/http_client.cpp export/remote_write.cpp export/series.cpp
  web/api.cpp web/http_server.cpp web/site.cpp ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_include_directories(hostwalk_outputs SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(hostwalk_outputs PUBLIC hostwalk_poller PRIVATE PkgConfig::SNAPPY)

add_executable(hostwalk cli/db_command.cpp cli/main.cpp cli/plan.cpp cli/poll_command.cpp cli/probe_command.cpp
  cli/serve_command.cpp)
target_link_libraries(hostwalk PRIVATE hostwalk_outputs CLI11::CLI11)

# Everything comes from the distribution; scripts/lib/packages.sh names Debian's packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(SQLite3 3.37 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(DYGRAPHS_DIR dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs REQUIRED)
find_package(CURL REQUIRED)
pkg_check_modules(SNAPPY REQUIRED IMPORTED_TARGET snappy)
pkg_check_modules(MNL REQUIRED IMPORTED_TARGET libmnl)

# Not what net-snmp-config prints: that adds every MIB module of snmpd, and Perl's compiler flags.
find_path(NETSNMP_INCLUDE_DIR net-snmp/net-snmp-config.h REQUIRED)
foreach(library netsnmp netsnmpagent)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  add_library(NetSnmp::${library} UNKNOWN IMPORTED)
  set_target_properties(NetSnmp::${library} PROPERTIES
    IMPORTED_LOCATION ${${library}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${NETSNMP_INCLUDE_DIR})
endforeach()

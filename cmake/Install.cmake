# Two components, `hostwalk` and `hostwalk-agent`, as the Debian packages. Nothing is written outside the prefix:
# the configuration goes to share/NAME, from where a package, or the administrator, copies it to /etc.
include(GNUInstallDirs)

set(programs hostwalk-agent)
if(HOSTWALK_POLLER)
  list(APPEND programs hostwalk)
endif()

foreach(name ${programs})
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${name})
  install(TARGETS ${name})
  install(FILES docs/man/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES etc/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${name})
  install(FILES etc/sysusers.d/${name}.conf DESTINATION lib/sysusers.d)
  install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${name})
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${name} PATTERN man EXCLUDE)
endforeach()

# The prefix may be given as late as `cmake --install --prefix`, so that is when a unit gets its program's path.
function(install_unit unit)
  install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE bindir)
    cmake_path(APPEND bindir \"${CMAKE_INSTALL_BINDIR}\")
    file(READ \"${PROJECT_SOURCE_DIR}/etc/systemd/hardening.conf\" hardening)
    file(READ \"${PROJECT_SOURCE_DIR}/etc/systemd/isolation.conf\" isolation)
    configure_file(\"${PROJECT_SOURCE_DIR}/etc/systemd/${unit}.in\" \"${PROJECT_BINARY_DIR}/${unit}\" @ONLY)")
  install(FILES ${PROJECT_BINARY_DIR}/${unit} DESTINATION lib/systemd/system)
endfunction()

if(HOSTWALK_POLLER)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME hostwalk)
  install_unit(hostwalk.service)
  install_unit(hostwalk-web.service)
  set(share ${CMAKE_INSTALL_DATADIR}/hostwalk)
  install(FILES etc/hostwalk.toml etc/hosts mibs/HOSTWALK-MIB.txt DESTINATION ${share})
  install(PROGRAMS etc/notify-mail DESTINATION ${share})
  install(DIRECTORY etc/grafana etc/icinga2 etc/nagios etc/snmp_exporter etc/zabbix DESTINATION ${share})
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME hostwalk-agent)
install_unit(hostwalk-agent.service)
install(FILES mibs/HOSTWALK-MIB.txt DESTINATION ${CMAKE_INSTALL_DATADIR}/snmp/mibs)
install(FILES etc/agent.toml etc/snmpd.conf.d/hostwalk.conf etc/snmpd.conf.d/hostwalk-view.conf
  DESTINATION ${CMAKE_INSTALL_DATADIR}/hostwalk-agent)

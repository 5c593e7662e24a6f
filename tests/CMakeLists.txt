find_package(GTest REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Simulated agents. Optimised, as the benchmarks load them.
file(GLOB sources CONFIGURE_DEPENDS support/sim_*.cpp)
add_library(hostwalk_sim STATIC ${sources})
target_link_libraries(hostwalk_sim PUBLIC hostwalk_model hostwalk_netsnmp)

# Without libFuzzer they are only declared, for the linter.
foreach(fuzzer host_list_fuzzer reply_fuzzer)
  if(HOSTWALK_FUZZ)
    add_executable(${fuzzer} fuzz/${fuzzer}.cpp)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT EXCLUDE_FROM_ALL fuzz/${fuzzer}.cpp)
  endif()
  target_link_libraries(${fuzzer} PRIVATE hostwalk_poller hostwalk_sim)
endforeach()

add_executable(workload support/workload.cpp)
target_link_libraries(workload PRIVATE Threads::Threads)

# A sanitizer would add memory of its own.
add_executable(memory_user support/memory_user.cpp)
target_compile_options(memory_user PRIVATE -O0 -fno-sanitize=all)
target_link_options(memory_user PRIVATE -fno-sanitize=all)
target_link_libraries(memory_user PRIVATE Threads::Threads)

# A sanitizer's own runtime calls it, so it cannot be sanitized.
add_library(wall_clock MODULE support/wall_clock.cpp)
target_compile_options(wall_clock PRIVATE -fno-sanitize=all)
target_link_options(wall_clock PRIVATE -fno-sanitize=all)
target_link_libraries(wall_clock PRIVATE ${CMAKE_DL_LIBS})

# The tests themselves only have to compile quickly.
add_compile_options(-O0)

add_library(hostwalk_test_support STATIC
  support/child.cpp support/fake_host.cpp support/fake_proc.cpp support/http_sink.cpp
  support/made_up_host.cpp support/programs.cpp support/scripts.cpp support/snmpd.cpp support/store.cpp)
target_link_libraries(hostwalk_test_support PUBLIC hostwalk_sim hostwalk_poller PRIVATE Boost::json)
target_compile_definitions(hostwalk_test_support PRIVATE
  HOSTWALK_BUILD_DIR="${PROJECT_BINARY_DIR}" HOSTWALK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(kind unit integration)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${kind}/*_test.cpp)
  add_executable(${kind}_tests ${sources})
  target_link_libraries(${kind}_tests PRIVATE hostwalk_test_support hostwalk_agent GTest::gtest_main)
  gtest_discover_tests(${kind}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    TEST_FILTER -RealIncidents.*:TenManagers.*:ManySleepers.*:ManyNames.* PROPERTIES LABELS ${kind})
endforeach()
# These have the machine to themselves. The incidents' scripts must get the share of a core that they ask for, and
# the agent keeps the walks of several managers apart only while none of them is starved. The last two's crowds would
# be in the other tests' process tables.
foreach(suite RealIncidents TenManagers ManySleepers ManyNames)
  add_test(NAME ${suite} COMMAND integration_tests --gtest_filter=${suite}.*)
  set_tests_properties(${suite} PROPERTIES LABELS integration RUN_SERIAL ON)
endforeach()
target_link_libraries(unit_tests PRIVATE hostwalk_outputs Boost::json)
target_link_libraries(integration_tests PRIVATE Boost::json PkgConfig::SNAPPY)
add_dependencies(integration_tests hostwalk hostwalk-agent memory_user wall_clock workload)

add_executable(make_history browser/make_history.cpp)
target_compile_options(make_history PRIVATE -O1)
target_link_libraries(make_history PRIVATE hostwalk_poller)
add_dependencies(make_history wall_clock)
# The first suite visits every view, and so takes the server through the sanitizers. The others are about what the
# page does with the answers, and would add five minutes there.
set(browser_suites page)
if(NOT HOSTWALK_SANITIZE)
  list(APPEND browser_suites honesty fidelity)
endif()
foreach(suite ${browser_suites})
  add_test(NAME WebPage.${suite} COMMAND node --test-reporter=spec ${CMAKE_CURRENT_SOURCE_DIR}/browser/${suite}.test.js)
  # The longest tests start first. Each keeps a browser and a server busy; under the sanitizers, for minutes.
  set_tests_properties(WebPage.${suite} PROPERTIES
    LABELS browser COST 100 PROCESSORS 2 TIMEOUT 480 ENVIRONMENT HOSTWALK_BUILD=${PROJECT_BINARY_DIR})
endforeach()

add_executable(fill_history EXCLUDE_FROM_ALL bench/fill/fill_history.cpp)
target_compile_options(fill_history PRIVATE -O2)
target_link_libraries(fill_history PRIVATE hostwalk_storage)

file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(benchmarks EXCLUDE_FROM_ALL ${sources})
target_compile_options(benchmarks PRIVATE -O1)
target_link_libraries(benchmarks PRIVATE hostwalk_test_support)
add_dependencies(benchmarks wall_clock fill_history make_history hostwalk hostwalk-agent workload)

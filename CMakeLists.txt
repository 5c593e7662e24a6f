cmake_minimum_required(VERSION 3.22)
project(hostwalk VERSION 0.2.0 LANGUAGES CXX)

find_package(GTest QUIET)
include(CMakeDependentOption)
option(HOSTWALK_POLLER "Build the poller too. Without it, the agent needs fewer and older libraries" ON)
cmake_dependent_option(HOSTWALK_TESTS "Build the tests and benchmarks" ${GTest_FOUND} HOSTWALK_POLLER OFF)
option(HOSTWALK_WERROR "Treat warnings as errors" OFF)
option(HOSTWALK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HOSTWALK_FUZZ "Build the libFuzzer targets; needs Clang" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# One target for each part, so that the linker enforces the direction:
#   agent -> model;  poller -> storage -> model -> mibs -> common
add_subdirectory(common)
add_subdirectory(mibs)
add_subdirectory(model)
if(HOSTWALK_POLLER)
  add_subdirectory(storage)
  add_subdirectory(poller)
endif()
add_subdirectory(agent)
include(cmake/Install.cmake)

# Sanitized tests spend most of their time in these. For the other parts, optimising takes longer than it saves.
if(HOSTWALK_SANITIZE AND HOSTWALK_POLLER)
  foreach(part common model storage)
    target_compile_options(hostwalk_${part} PRIVATE -O1)
  endforeach()
endif()

if(HOSTWALK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

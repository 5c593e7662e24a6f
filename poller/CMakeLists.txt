# Pure arithmetic: no I/O and no clock.
file(GLOB sources CONFIGURE_DEPENDS usage/*.cpp)
add_library(hostwalk_usage STATIC ${sources})
target_include_directories(hostwalk_usage SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(hostwalk_usage PUBLIC hostwalk_model PRIVATE Boost::headers)

file(GLOB sources CONFIGURE_DEPENDS alerts/*.cpp collect/*.cpp config/*.cpp query/*.cpp snmp/*.cpp why/*.cpp)
add_library(hostwalk_poller STATIC ${sources})
target_link_libraries(hostwalk_poller PUBLIC hostwalk_usage hostwalk_storage hostwalk_netsnmp Boost::headers
  PRIVATE ${CMAKE_DL_LIBS} Boost::json EXPAT::EXPAT PkgConfig::YAML)
# libcurl is loaded at its first use; config/libcurl.hpp says why.
target_include_directories(hostwalk_poller SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
# A request takes several coroutine frames. Asio hands the last ones out again, while the CPU still has them cached.
target_compile_definitions(hostwalk_poller PUBLIC BOOST_ASIO_NO_DEPRECATED BOOST_ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE=4)

file(GLOB page CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js web/page/*.svg)
list(APPEND page ${DYGRAPHS_DIR}/dygraph.min.js ${DYGRAPHS_DIR}/dygraph.min.css)
add_custom_command(OUTPUT assets.cpp DEPENDS ${page} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=assets.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

# What leaves the poller, or is served by it.
file(GLOB sources CONFIGURE_DEPENDS export/*.cpp web/*.cpp)
add_library(hostwalk_outputs STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_include_directories(hostwalk_outputs SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(hostwalk_outputs PUBLIC hostwalk_poller PRIVATE Boost::json Boost::url OpenSSL::Crypto PkgConfig::SNAPPY)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(hostwalk ${sources})
target_link_libraries(hostwalk PRIVATE hostwalk_outputs CLI11::CLI11)
# With 100,000 hosts, glibc's allocator takes a quarter of the polling thread. The sanitizers bring their own.
if(NOT HOSTWALK_SANITIZE)
  target_link_libraries(hostwalk PRIVATE ${MIMALLOC_LIBRARY})
  target_include_directories(hostwalk SYSTEM PRIVATE ${MIMALLOC_INCLUDE_DIR})
  target_compile_definitions(hostwalk PRIVATE HOSTWALK_MIMALLOC)
endif()
# At each start, the dynamic loader searches the libraries in link order for thousands of symbols. Listing these first
# saves a fifteenth of a small query's time. mimalloc must stay ahead of the C library, so that its malloc is used.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT HOSTWALK_SANITIZE)
  target_link_options(hostwalk PRIVATE LINKER:--push-state,--no-as-needed
    ${MIMALLOC_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY} ${SQLite3_LIBRARIES} -lstdc++ LINKER:--pop-state)
endif()
# assets.cpp is generated, so it stays out of the unity batches, which the linter reads.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

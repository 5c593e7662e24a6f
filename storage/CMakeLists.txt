file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(hostwalk_storage STATIC ${sources})
target_link_libraries(hostwalk_storage PUBLIC hostwalk_model Boost::headers PRIVATE SQLite::SQLite3 ZLIB::ZLIB)

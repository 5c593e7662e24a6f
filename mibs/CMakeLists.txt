add_library(hostwalk_mibs STATIC oid.cpp)
target_link_libraries(hostwalk_mibs PUBLIC hostwalk_common)

add_library(hostwalk_storage STATIC
  backup.cpp check.cpp database_file.cpp expiry.cpp feed.cpp summary.cpp
  history.cpp listing.cpp memory_columns.cpp periods.cpp polls.cpp records.cpp schema.cpp
  slice.cpp sqlite.cpp write_queue.cpp writer.cpp)
target_link_libraries(hostwalk_storage PUBLIC hostwalk_mibs PRIVATE SQLite::SQLite3)

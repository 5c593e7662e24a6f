# Writes the web page's files as C++. Usage: cmake -DFILES=LIST -DOUTPUT=FILE -P Embed.cmake
set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

foreach(file IN LISTS FILES)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  string(REPLACE index.html "" name ${name})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"/${name}\", \"${type${extension}}\", \"${bytes}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"poller/web/assets.hpp\"

std::span<const hostwalk::web::Asset> hostwalk::web::assets() {
  using namespace std::string_view_literals;
  static constexpr Asset kAll[] = {
${entries}  };
  return kAll;
}
")

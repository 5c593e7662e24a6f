# The types and formulas that both programs share: no I/O and no clock.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hostwalk_model STATIC ${sources})
target_link_libraries(hostwalk_model PUBLIC hostwalk_mibs)

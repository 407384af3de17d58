# An outside project in C that keeps its guards disabled. It gets recfn from RECFN_FOLDER, if that
# is given, and else from an installation.
cmake_minimum_required(VERSION 3.21)
project(vanishing LANGUAGES C)

if(RECFN_FOLDER)
  add_subdirectory(${RECFN_FOLDER} recfn)
else()
  find_package(recfn 1.1 REQUIRED COMPONENTS disabled)
endif()

get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
get_property(found GLOBAL PROPERTY PACKAGES_FOUND)
get_property(not_found GLOBAL PROPERTY PACKAGES_NOT_FOUND)
if(CXX IN_LIST languages OR not_found OR NOT "${found}" MATCHES "^(recfn)?$")
  message(FATAL_ERROR "recfn::disabled brought in ${languages};${found};${not_found}")
endif()

add_executable(guards guards.c)
target_link_libraries(guards PRIVATE recfn::disabled)

# An outside project with layouts. It has what makes a link hard to repeat: an object library, a
# shared library that is found through $ORIGIN, and libraries that are added later and indirectly.
cmake_minimum_required(VERSION 3.21)
project(layouts LANGUAGES C)
include(${RECFN_SOURCE}/cmake/layouts.cmake)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(COUNT 8 CACHE STRING "")

add_executable(alone main.c)
recfn_add_layouts(alone COUNT ${COUNT})

add_library(archived STATIC library.c)
add_library(objects OBJECT library.c)
add_library(shared SHARED library.c)
foreach(library archived objects shared)
  target_compile_definitions(${library} PRIVATE FUNCTION=in_${library})
endforeach()

add_executable(linked main.c)
set_target_properties(linked PROPERTIES RUNTIME_OUTPUT_DIRECTORY programs OUTPUT_NAME renamed)
recfn_add_layouts(linked COUNT 4)
target_compile_definitions(linked PRIVATE WITH_LIBRARIES)
target_link_libraries(linked PRIVATE bundle objects shared)
add_library(bundle INTERFACE)
add_library(project::archived ALIAS archived)
target_link_libraries(bundle INTERFACE $<BUILD_INTERFACE:project::archived>)

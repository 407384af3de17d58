find_package(Threads REQUIRED)

recfn_add_library(recfn recfn)
target_sources(recfn PRIVATE library.cpp)
target_link_libraries(recfn PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

# Threads keep pointers into the library and call it when they exit, so whichever module holds it
# must stay loaded. And the lazy binder needs more stack than a signal handler or a fiber may have.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND RECFN_LIBRARY_TYPE STREQUAL "SHARED")
  target_link_options(recfn PRIVATE "LINKER:-z,nodelete" "LINKER:-z,now")
elseif(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(recfn INTERFACE "LINKER:-z,nodelete")
  target_compile_options(recfn PRIVATE -fno-plt)
endif()

add_subdirectory(measures)
add_subdirectory(core)
add_subdirectory(model)
add_subdirectory(formats)
add_subdirectory(observers)
add_subdirectory(runtime)
add_subdirectory(timer)
# After the others, which the macros of <windows.h> must not reach in a batch of sources.
add_subdirectory(base)
add_subdirectory(platform)
add_subdirectory(compare)
if(RECFN_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
add_subdirectory(python)
# Last, when the libraries have all their sources.
add_subdirectory(single_header)

set(header ${PROJECT_BINARY_DIR}/single_header/recfn.hpp)

set(sources "")
set(include_folders "")
foreach(library recfn recfn_timer)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(its_sources ${library} SOURCES)
  foreach(source IN LISTS its_sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    list(APPEND sources ${source})
  endforeach()
  get_target_property(its_folders ${library} INCLUDE_DIRECTORIES)
  list(APPEND include_folders ${its_folders})
endforeach()

set(system_sources "")
foreach(system linux posix windows)
  get_target_property(its_sources recfn RECFN_SOURCES_ON_${system})
  list(REMOVE_ITEM sources ${its_sources})
  list(JOIN its_sources "$<SEMICOLON>" its_sources)
  list(APPEND system_sources -DSOURCES_ON_${system}=${its_sources})
endforeach()

add_custom_command(OUTPUT ${header}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
    "-DSOURCES=${sources}" ${system_sources} "-DINCLUDE_FOLDERS=${include_folders}"
    -DOUTPUT=${header}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
  DEPENDS generate.cmake recfn.hpp.in
  DEPFILE ${header}.d
  VERBATIM)

if(RECFN_INSTALL AND NOT SKBUILD)
  add_custom_target(recfn_single_header ALL DEPENDS ${header})
  # Optional, so that the libraries can be built and installed alone.
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_DATADIR}/recfn OPTIONAL)
else()
  add_custom_target(recfn_single_header DEPENDS ${header})
endif()

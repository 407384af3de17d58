recfn_need_cli11()
recfn_need_fmt()
recfn_need_zlib()

# It is made of the library's own objects. So it reaches the table of options, which the shared
# library hides, and runs from wherever pip or a user puts it.
recfn_add_program(recfn_command
  SOURCES diff.cpp main.cpp options.cpp report.cpp results.cpp terminal.cpp unavailable.cpp
    attach/flags.cpp $<TARGET_OBJECTS:recfn>
  LIBRARIES CLI11::CLI11 fmt::fmt-header-only ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(recfn_command recfn recfn_timer)
recfn_system_sources(recfn_command ON linux posix SOURCES job.cpp run.cpp)
recfn_system_sources(recfn_command ON windows SOURCES windows_main.cpp)
recfn_system_sources(recfn_command ON linux
  SOURCES compare.cpp attach/attachment.cpp attach/process_memory.cpp attach/record.cpp
    attach/rights.cpp attach/screen.cpp attach/top.cpp attach/top_view.cpp)
if(TARGET recfn_compare)
  target_sources(recfn_command PRIVATE $<TARGET_OBJECTS:recfn_timer>)
  target_link_libraries(recfn_command PRIVATE recfn_compare)
endif()
if(MINGW)
  target_link_options(recfn_command PRIVATE -municode)
endif()
target_compile_features(recfn_command PRIVATE cxx_std_17)
target_include_directories(recfn_command PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
set_target_properties(recfn_command PROPERTIES
  OUTPUT_NAME recfn
  ARCHIVE_OUTPUT_NAME recfn-command
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(TARGET recfn_allocations)
  set(bin_to_lib ../lib)
  if(RECFN_INSTALL)
    file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  endif()
  target_sources(recfn_command PRIVATE allocation_hook.cpp)
  set_source_files_properties(allocation_hook.cpp PROPERTIES COMPILE_DEFINITIONS
    "RECFN_BIN_TO_LIB=\"${bin_to_lib}\";RECFN_ALLOCATION_HOOK=\"$<TARGET_SONAME_FILE_NAME:recfn_allocations>\"")
endif()
# CLI11 is slow to compile, and still slower to optimise for code that runs once.
set_source_files_properties(main.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${MSVC}>>:-O0;-U_FORTIFY_SOURCE>")

if(SKBUILD)
  install(TARGETS recfn_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
elseif(RECFN_INSTALL)
  # Optional, so that the libraries can be built and installed alone.
  install(TARGETS recfn_command OPTIONAL)
endif()

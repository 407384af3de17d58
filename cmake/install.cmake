# Installs the libraries, the headers, a CMake package and pkg-config files. None of them holds the
# prefix, so an installation can be moved.
include(CMakePackageConfigHelpers)

if(RECFN_BUILD_LIBRARIES)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/recfn)
  set(architecture "")
else()
  # With no language enabled, GNUInstallDirs would warn.
  set(CMAKE_INSTALL_BINDIR bin CACHE PATH "Where programs go")
  set(CMAKE_INSTALL_INCLUDEDIR include CACHE PATH "Where headers go")
  set(CMAKE_INSTALL_DATAROOTDIR share CACHE PATH "Where data goes")
  set(package_dir ${CMAKE_INSTALL_DATAROOTDIR}/cmake/recfn)
  set(architecture ARCH_INDEPENDENT)
endif()

# What a program has to add when it links the static library.
set(RECFN_USERS_LINK_ZLIB OFF)
set(static_link_flags "")
if(RECFN_LIBRARY_TYPE STREQUAL "STATIC")
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    set(static_link_flags " -Wl,-z,nodelete")
  endif()
  if(NOT TARGET recfn_zlib)
    set(RECFN_USERS_LINK_ZLIB ON)
    set_property(TARGET recfn APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES $<INSTALL_INTERFACE:$<LINK_ONLY:ZLIB::ZLIB>>)
    string(APPEND static_link_flags " -lz")
  endif()
endif()

if(WIN32 AND RECFN_LIBRARY_TYPE STREQUAL "SHARED")
  set(compile_flags " -DRECFN_DLL")
endif()

install(DIRECTORY include/recfn TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/licenses/recfn)
install(TARGETS recfn_disabled EXPORT recfn-disabled
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT recfn-disabled NAMESPACE recfn:: DESTINATION ${package_dir})

configure_file(cmake/recfn-config.cmake.in package/recfn-config.cmake @ONLY)
write_basic_package_version_file(package/recfn-config-version.cmake
  COMPATIBILITY SameMajorVersion ${architecture})
install(FILES
  ${PROJECT_BINARY_DIR}/package/recfn-config.cmake
  ${PROJECT_BINARY_DIR}/package/recfn-config-version.cmake
  DESTINATION ${package_dir})
install(FILES cmake/layouts.cmake cmake/link_layouts.sh DESTINATION ${package_dir})
set(scripts_dir ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  set(scripts_dir ${SKBUILD_SCRIPTS_DIR})
endif()
install(PROGRAMS cmake/link_layouts.sh DESTINATION ${scripts_dir} RENAME recfn-layouts)

if(NOT RECFN_BUILD_LIBRARIES)
  return()
endif()

install(TARGETS recfn recfn_timer EXPORT recfn-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT recfn-targets NAMESPACE recfn:: DESTINATION ${package_dir})

function(recfn_install_pkgconfig name description link_flags)
  set(here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH to_prefix ${here} ${CMAKE_INSTALL_PREFIX}/)
  file(RELATIVE_PATH to_includedir ${here} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/recfn.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

recfn_install_pkgconfig(recfn "Guards for hot C++ code, and observers for them"
  "${static_link_flags}")
recfn_install_pkgconfig(recfn-timer "A benchmark timer with paired comparison" "")

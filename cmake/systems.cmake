# Sets RECFN_SYSTEM to linux, posix or windows, as src/base/system.hpp chooses.
if(WIN32)
  set(RECFN_SYSTEM windows)
elseif(CMAKE_SYSTEM_NAME MATCHES "^(Linux|Android)$" AND NOT RECFN_POSIX_ONLY)
  set(RECFN_SYSTEM linux)
else()
  set(RECFN_SYSTEM posix)
endif()
if(RECFN_POSIX_ONLY)
  add_compile_definitions(RECFN_POSIX_ONLY)
endif()

include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
check_cxx_symbol_exists(__GLIBC__ cstdlib RECFN_HAS_GLIBC)

# recfn_system_sources(<target> ON <system>... SOURCES <file>...): sources that only some systems
# have. They are also listed for the single header, which holds those of every system.
function(recfn_system_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ON;SOURCES")
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  foreach(system IN LISTS arg_ON)
    set_property(TARGET ${target} APPEND PROPERTY RECFN_SOURCES_ON_${system} ${arg_SOURCES})
  endforeach()
  if(RECFN_SYSTEM IN_LIST arg_ON)
    target_sources(${target} PRIVATE ${arg_SOURCES})
  endif()
endfunction()

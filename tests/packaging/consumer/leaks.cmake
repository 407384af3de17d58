# Fails if embedding recfn changes the parent's cache, other than by entries in recfn's own name and
# those that finding or fetching a dependency leaves.

macro(remember_settings)
  get_cmake_property(cached_before CACHE_VARIABLES)
  foreach(name IN LISTS cached_before)
    set(value_before_${name} "$CACHE{${name}}")
  endforeach()
endmacro()

function(check_settings)
  set(ours "^RECFN_|^recfn_")
  set(dependencies "^(fmt|nlohmann_json)_DIR$|^ZLIB_|PTHREAD|^FIND_PACKAGE_MESSAGE_")
  set(fetching "^FETCHCONTENT_|^GIT_|^CMAKE_C_")
  get_cmake_property(cached CACHE_VARIABLES)
  list(FILTER cached EXCLUDE REGEX "${ours}|${dependencies}|${fetching}")
  foreach(name IN LISTS cached)
    if(NOT name IN_LIST cached_before OR NOT "$CACHE{${name}}" STREQUAL "${value_before_${name}}")
      message(SEND_ERROR "recfn set ${name} to '$CACHE{${name}}' in its parent")
    endif()
  endforeach()

  foreach(part TESTS BENCH EXAMPLES COMMAND)
    if(RECFN_BUILD_${part})
      message(SEND_ERROR "RECFN_BUILD_${part} is on in a parent project")
    endif()
  endforeach()
endfunction()

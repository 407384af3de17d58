# Functions keep the policies under which they are defined, whatever the calling project has set.
cmake_policy(PUSH)
cmake_policy(VERSION 3.10...3.21)

# recfn_add_layouts(<program> [COUNT <n>]): adds the target <program>_layouts, which links the
# program's objects in <n> layouts (32) into the folder <program's file>.layouts.
#
# The program's own link command is recorded and run again, so the layouts get all of its objects,
# libraries and options, also those that are added after this call.
function(recfn_add_layouts program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "COUNT" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "recfn_add_layouts takes a target and COUNT <n>, not '${ARGN}'")
  endif()
  if(NOT DEFINED arg_COUNT)
    set(arg_COUNT 32)
  elseif(NOT arg_COUNT MATCHES "^([2-9]|[1-9][0-9][0-9]?)$")
    message(FATAL_ERROR "recfn_add_layouts: COUNT takes 2 to 999, not '${arg_COUNT}'")
  endif()
  set(type "")
  if(TARGET ${program})
    get_target_property(type ${program} TYPE)
  endif()
  if(NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "recfn_add_layouts: '${program}' must come from add_executable")
  endif()

  # Elsewhere the project still configures, and only this target fails.
  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles"
     OR CMAKE_VERSION VERSION_LESS 3.21)
    add_custom_target(${program}_layouts
      COMMAND ${CMAKE_COMMAND} -E echo
        "recfn_add_layouts needs CMake 3.21, Ninja or Make, and GNU ld or lld for ELF programs"
      COMMAND ${CMAKE_COMMAND} -E false
      VERBATIM)
    return()
  endif()

  set(tool bash ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link_layouts.sh)
  foreach(language C CXX)
    get_property(launcher TARGET ${program} PROPERTY ${language}_LINKER_LAUNCHER)
    set_property(TARGET ${program} PROPERTY ${language}_LINKER_LAUNCHER ${tool} --record ${launcher})
  endforeach()
  # Link-time optimisation generates the code in the link.
  target_link_options(${program} PRIVATE -ffunction-sections)
  # The program's libraries may be defined anywhere in the project, so this waits for its end.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
    CALL recfn_detail_add_function_sections ${program})")

  add_custom_target(${program}_layouts
    COMMAND ${tool} --count ${arg_COUNT} --replay $<TARGET_FILE:${program}>
    COMMENT "Linking the layouts of ${program}"
    VERBATIM)
  add_dependencies(${program}_layouts ${program})
  set_property(TARGET ${program}_layouts PROPERTY
    ADDITIONAL_CLEAN_FILES $<TARGET_FILE:${program}>.layouts)
endfunction()

# A linker moves only whole sections. So each function gets one, in the program and in the libraries
# that the project builds and links into it.
function(recfn_detail_add_function_sections program)
  set(waiting ${program})
  set(seen "")
  while(NOT waiting STREQUAL "")
    list(POP_FRONT waiting target)
    if(NOT TARGET ${target} OR target IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${target})
    foreach(name ALIASED_TARGET IMPORTED TYPE SOURCES LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(its_${name} TARGET ${target} PROPERTY ${name})
    endforeach()
    if(its_IMPORTED)
      continue()
    elseif(its_ALIASED_TARGET)
      list(APPEND waiting ${its_ALIASED_TARGET})
      continue()
    elseif(its_TYPE STREQUAL "SHARED_LIBRARY")
      if(NOT target MATCHES "^(recfn|recfn_timer|benchmark|benchmark_main)$")
        message(STATUS "recfn: the layouts of ${program} do not move the shared library ${target}")
      endif()
      continue()
    elseif(its_TYPE MATCHES "STATIC_LIBRARY|OBJECT_LIBRARY" OR target STREQUAL program)
      target_compile_options(${target} BEFORE
        PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-ffunction-sections>)
    endif()
    # This also finds a name inside a generator expression.
    list(FILTER its_SOURCES INCLUDE REGEX TARGET_OBJECTS)
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names
      "${its_SOURCES};${its_LINK_LIBRARIES};${its_INTERFACE_LINK_LIBRARIES}")
    list(APPEND waiting ${names})
  endwhile()
endfunction()
cmake_policy(POP)

enable_language(C)
find_package(Threads REQUIRED)
recfn_need_gtest()
include(GoogleTest)

# Few machines have a German locale installed. Latin-1 is much quicker to make than UTF-8.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/de_DE/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE OUTPUT_QUIET ERROR_QUIET)
endif()

set(sanitized 0)
if(RECFN_SANITIZE)
  set(sanitized 1)
endif()

foreach(part core model formats observers runtime timer portable stress abi cost)
  add_subdirectory(${part})
endforeach()
if(WIN32)
  add_subdirectory(windows)
# These look at the process through /proc, or stand in for functions of the C library.
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  foreach(part measures cli compare process packaging layouts readers service model_check project fuzz)
    add_subdirectory(${part})
  endforeach()
endif()

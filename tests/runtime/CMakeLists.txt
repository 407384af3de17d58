recfn_need_zlib()

# The library's own objects as an archive: a static build without a second compilation, through
# which the tests also reach private code.
add_library(runtime_archive STATIC $<TARGET_OBJECTS:recfn>)
set_target_properties(runtime_archive PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(runtime_archive INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(runtime_archive INTERFACE ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(runtime_archive recfn)

recfn_add_gtest(runtime_test SOURCES metrics_writer_test.cpp settings_test.cpp
  LIBRARIES runtime_archive)
target_compile_definitions(runtime_test PRIVATE
  MANUAL="${PROJECT_SOURCE_DIR}/docs/environment.md" SANITIZED=${RECFN_SANITIZED})

# The rest start programs, which an emulator cannot follow. Windows has its own in tests/windows.
if(WIN32 OR CMAKE_CROSSCOMPILING)
  return()
endif()

foreach(part host host_main opt_out)
  add_library(runtime_${part}_code OBJECT ${part}.cpp)
  target_include_directories(runtime_${part}_code PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(runtime_${part}_code PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET ${RECFN_VISIBILITY})
  recfn_enable_warnings(runtime_${part}_code)
endforeach()

set(main $<TARGET_OBJECTS:runtime_host_main_code>)
set(host $<TARGET_OBJECTS:runtime_host_code>)
set(opt_out $<TARGET_OBJECTS:runtime_opt_out_code>)
recfn_add_program(runtime_host SOURCES ${main} ${host} LIBRARIES recfn::recfn)
recfn_add_program(runtime_static_host SOURCES ${main} ${host} LIBRARIES runtime_archive)
recfn_add_program(runtime_unwilling_host SOURCES ${main} ${host} ${opt_out} LIBRARIES recfn::recfn)
recfn_add_program(runtime_unwilling_static_host SOURCES ${main} ${host} ${opt_out}
  LIBRARIES runtime_archive)
recfn_add_program(runtime_host_loader SOURCES ${main} LIBRARIES ${CMAKE_DL_LIBS})
add_library(runtime_host_plugin MODULE ${host})
target_link_libraries(runtime_host_plugin PRIVATE recfn::recfn)

target_sources(runtime_test PRIVATE environment_test.cpp)
foreach(program host static_host unwilling_host unwilling_static_host host_loader host_plugin)
  string(TOUPPER ${program} macro)
  target_compile_definitions(runtime_test PRIVATE ${macro}="$<TARGET_FILE:runtime_${program}>")
  add_dependencies(runtime_test runtime_${program})
endforeach()

# Sanitizers have their own handlers and their own malloc.
if(NOT RECFN_SANITIZE)
  include(../readers/python_tests.cmake)
  add_library(awkward_code OBJECT awkward_host.cpp)
  target_link_libraries(awkward_code PRIVATE recfn::recfn)
  set_target_properties(awkward_code PROPERTIES POSITION_INDEPENDENT_CODE ON)
  recfn_enable_warnings(awkward_code)
  add_library(awkward_library SHARED $<TARGET_OBJECTS:awkward_code>)
  target_link_libraries(awkward_library PRIVATE recfn::recfn)
  recfn_add_program(awkward_host SOURCES awkward_main.cpp $<TARGET_OBJECTS:awkward_code>
    LIBRARIES recfn::recfn)
  recfn_add_program(awkward_indirect_host SOURCES awkward_main.cpp LIBRARIES awkward_library)
  foreach(module same_ending results)
    recfn_add_unittest(runtime.${module} RECFN_AWKWARD_HOST=$<TARGET_FILE:awkward_host>
      RECFN_INDIRECT_HOST=$<TARGET_FILE:awkward_indirect_host>)
  endforeach()
endif()

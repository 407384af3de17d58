option(RECFN_BUILD_PYTHON "Build the Python package" OFF)
if(NOT RECFN_BUILD_PYTHON)
  return()
endif()
if(NOT RECFN_LIBRARY_TYPE STREQUAL "SHARED" OR NOT RECFN_INSTALL)
  message(FATAL_ERROR "The Python package needs shared libraries and RECFN_INSTALL, so that "
    "other extensions can link the same registry.")
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(recfn_python NOMINSIZE NOSTRIP NB_DOMAIN recfn NB_SUPPRESS_WARNINGS
  bind_comparisons.cpp
  bind_data.cpp
  bind_observers.cpp
  bind_recorders.cpp
  bind_timer.cpp
  deferred_work.cpp
  fast_call.cpp
  greenlets.cpp
  inputs.cpp
  interpreter.cpp
  markers.cpp
  module.cpp
  record_function.cpp
  result_bytes.cpp
  scope.cpp
  sites.cpp
  suspension.cpp
  traced_function.cpp
  worker_signal.cpp)
target_include_directories(recfn_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(recfn_python PRIVATE recfn::recfn recfn::timer)
target_compile_options(recfn_python PRIVATE -fno-plt)
recfn_enable_warnings(recfn_python)

# A RUNPATH would hide the interpreter's own RPATH. In a conda environment the system's older
# libstdc++ would then be loaded first, and packages that are imported later would fail.
target_link_options(recfn_python PRIVATE "LINKER:--disable-new-dtags")
set_target_properties(recfn_python PROPERTIES
  OUTPUT_NAME _core
  INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
# nanobind's own sources are not written to share a translation unit.
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)

if(SKBUILD)
  # A wheel holds no links, so each further name of a library would be another copy.
  set_target_properties(recfn recfn_timer PROPERTIES VERSION ${RECFN_SOVERSION})
  install(TARGETS recfn_python DESTINATION .)
  return()
endif()

# In an ordinary build, this target lays out what a wheel holds in <build>/python/recfn.
install(TARGETS recfn_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY recfn/ DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
set(install_package ${CMAKE_COMMAND} -DCMAKE_INSTALL_PREFIX=${PROJECT_BINARY_DIR}/python/recfn)
set(install_script ${PROJECT_BINARY_DIR}/cmake_install.cmake)
add_custom_target(recfn_python_package
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/python
  COMMAND ${install_package} -P ${install_script} > install.log
  COMMAND ${install_package} -DCOMPONENT=python -P ${install_script} >> install.log
  COMMENT "Laying out the Python package in ${PROJECT_BINARY_DIR}/python"
  DEPENDS recfn_python)
if(TARGET recfn_command)
  add_dependencies(recfn_python_package recfn_command)
endif()

target_sources(recfn PRIVATE allocations.cpp cpu.cpp meter.cpp)

if(NOT RECFN_SYSTEM STREQUAL "linux" OR NOT RECFN_HAS_GLIBC)
  return()
endif()

# The allocation hook is always shared, since it finds the host's allocator through the loader.
add_library(recfn_allocations SHARED
  ../platform/linux/allocation_hook.cpp ../platform/linux/own_symbols.cpp)
add_library(recfn::allocations ALIAS recfn_allocations)
add_dependencies(recfn recfn_allocations)
target_compile_features(recfn_allocations PRIVATE cxx_std_17)
target_include_directories(recfn_allocations PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
# It runs before a sanitizer is ready, and std::bad_alloc passes through it.
target_compile_options(recfn_allocations PRIVATE
  -O2 -fno-builtin -fno-exceptions -funwind-tables -fno-sanitize=all -fno-lto -URECFN_NO_EXTENSIONS)
# Only the older hash table tells own_symbols.cpp how many symbols there are.
target_link_options(recfn_allocations PRIVATE
  -fno-sanitize=all "LINKER:--as-needed,-z,now,--hash-style=both")
# With -static-libstdc++ the hook's `new` is the program's only one, and throws with this function.
target_link_options(recfn_allocations INTERFACE "LINKER:-u,_ZSt17__throw_bad_allocv")
target_link_libraries(recfn_allocations PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(recfn_allocations PROPERTIES
  EXPORT_NAME allocations
  OUTPUT_NAME recfn-allocations
  SOVERSION ${RECFN_SOVERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  UNITY_BUILD OFF
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
recfn_enable_warnings(recfn_allocations)

if(RECFN_INSTALL)
  install(TARGETS recfn_allocations EXPORT recfn-targets)
endif()

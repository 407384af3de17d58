# Compiles a fetched zlib. Its symbols are prefixed and hidden, so they cannot meet a host's zlib.
enable_language(C)

file(GLOB sources ${recfn_zlib_SOURCE_DIR}/*.c)
add_library(recfn_zlib OBJECT ${sources})
target_include_directories(recfn_zlib SYSTEM PUBLIC ${recfn_zlib_SOURCE_DIR})
target_compile_definitions(recfn_zlib PUBLIC Z_PREFIX PRIVATE HAVE_UNISTD_H)
set_target_properties(recfn_zlib PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  UNITY_BUILD OFF)

# Finds a dependency on the system. Each function is called only by the parts that need it.

function(recfn_need_fmt)
  find_package(fmt 9 REQUIRED)
endfunction()

function(recfn_need_zlib)
  find_package(ZLIB REQUIRED)
endfunction()

function(recfn_need_json)
  find_package(nlohmann_json 3.9 REQUIRED)
endfunction()

function(recfn_need_gtest)
  find_package(GTest 1.11 REQUIRED)
endfunction()

function(recfn_need_benchmark)
  find_package(benchmark 1.7 REQUIRED)
endfunction()

# Defines recfn_dnnl where oneDNN is installed. Debian's own package config demands OpenCL.
function(recfn_find_dnnl)
  find_path(RECFN_DNNL_INCLUDE_DIR dnnl.h)
  find_library(RECFN_DNNL_LIBRARY dnnl)
  if(RECFN_DNNL_INCLUDE_DIR AND RECFN_DNNL_LIBRARY AND NOT TARGET recfn_dnnl)
    add_library(recfn_dnnl UNKNOWN IMPORTED)
    set_target_properties(recfn_dnnl PROPERTIES
      IMPORTED_LOCATION "${RECFN_DNNL_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${RECFN_DNNL_INCLUDE_DIR}")
  endif()
endfunction()

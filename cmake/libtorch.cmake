# recfn_find_libtorch(): makes the target recfn_libtorch, if RECFN_TORCH_ROOT or the system has one.
# libtorch's own package config wants a CUDA toolchain check and protobuf; two libraries are enough.
function(recfn_find_libtorch)
  set(hints ${RECFN_TORCH_ROOT} $ENV{RECFN_TORCH_ROOT})
  find_path(RECFN_TORCH_INCLUDE_DIR ATen/record_function.h HINTS ${hints} PATH_SUFFIXES include)
  find_library(RECFN_TORCH_LIBRARY torch_cpu HINTS ${hints} PATH_SUFFIXES lib)
  find_library(RECFN_C10_LIBRARY c10 HINTS ${hints} PATH_SUFFIXES lib)
  if(TARGET recfn_libtorch OR NOT (RECFN_TORCH_INCLUDE_DIR AND RECFN_TORCH_LIBRARY AND RECFN_C10_LIBRARY))
    return()
  endif()
  add_library(recfn_libtorch INTERFACE)
  target_compile_features(recfn_libtorch INTERFACE cxx_std_20)
  target_include_directories(recfn_libtorch SYSTEM INTERFACE ${RECFN_TORCH_INCLUDE_DIR})
  target_link_libraries(recfn_libtorch INTERFACE ${RECFN_TORCH_LIBRARY} ${RECFN_C10_LIBRARY})
  # It may want a newer libstdc++, which it finds in its own folder at run time.
  target_link_options(recfn_libtorch INTERFACE LINKER:--allow-shlib-undefined)
endfunction()

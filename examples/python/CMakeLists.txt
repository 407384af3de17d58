# pytest runs these examples. The extension is here too so that it is checked with everything else.
if(RECFN_BUILD_PYTHON)
  add_subdirectory(extension)
endif()

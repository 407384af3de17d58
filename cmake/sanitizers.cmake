# Directory-wide, so that fetched dependencies are instrumented too.
if(RECFN_SANITIZE)
  add_compile_options(-fsanitize=${RECFN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RECFN_SANITIZE})
endif()

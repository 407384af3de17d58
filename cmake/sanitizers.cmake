set(RECFN_SANITIZED 0)
# Directory-wide, so that fetched dependencies are instrumented too.
if(RECFN_SANITIZE)
  set(RECFN_SANITIZED 1)
  add_compile_options(-fsanitize=${RECFN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RECFN_SANITIZE})
endif()

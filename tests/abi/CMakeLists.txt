# Symbols spell out the standard library's types, so the lists are those of libstdc++ on 64 bits.
if(RECFN_LIBRARY_TYPE STREQUAL "SHARED" AND NOT RECFN_SANITIZE AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND RECFN_SYSTEM STREQUAL "linux" AND NOT CMAKE_CXX_FLAGS MATCHES "libc\\+\\+|RECFN_NO_EXTENSIONS")
  recfn_add_script_test(abi.recfn check_symbols.sh
    $<TARGET_FILE:recfn> ${CMAKE_CURRENT_SOURCE_DIR}/recfn.symbols)
  recfn_add_script_test(abi.timer check_symbols.sh
    $<TARGET_FILE:recfn_timer> ${CMAKE_CURRENT_SOURCE_DIR}/recfn-timer.symbols)
endif()

add_library(abi_layouts OBJECT layouts.cpp)
target_link_libraries(abi_layouts PRIVATE recfn::recfn)
recfn_enable_warnings(abi_layouts)

find_package(PkgConfig QUIET)
# The system's cpp-httplib is compiled for this machine, and for libstdc++.
if(PkgConfig_FOUND AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=libc")
  pkg_check_modules(SHOP_NEEDS QUIET IMPORTED_TARGET cpp-httplib sqlite3>=3.36)
endif()
if(NOT SHOP_NEEDS_FOUND)
  message(STATUS "recfn: the example service is left out; it needs pkg-config, cpp-httplib and SQLite")
  return()
endif()
# Its tests need outside tools, and so do not run under sanitizers.
if(RECFN_SANITIZE)
  return()
endif()

recfn_add_program(shop SOURCES database.cpp main.cpp LIBRARIES recfn::recfn PkgConfig::SHOP_NEEDS)

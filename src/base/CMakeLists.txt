foreach(library recfn recfn_timer)
  target_sources(${library} PRIVATE allocation_counts.cpp atomic_file.cpp text.cpp)
  recfn_system_sources(${library} ON linux posix
    SOURCES posix/atomic_file.cpp posix/descriptor.cpp posix/terminal.cpp posix/write_all.cpp)
  recfn_system_sources(${library} ON windows
    SOURCES windows/atomic_file.cpp windows/descriptor.cpp windows/errno_keeper.cpp
      windows/path_text.cpp windows/terminal.cpp)
endforeach()
target_sources(recfn PRIVATE path_pattern.cpp site_name.cpp)
target_compile_definitions(recfn_timer PRIVATE RECFN_BASE_COPY=in_timer)

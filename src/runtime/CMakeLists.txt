recfn_need_fmt()

target_sources(recfn PRIVATE
  endings/endings.cpp
  environment.cpp
  metrics_file.cpp
  metrics_writer.cpp
  option_list.cpp
  paths.cpp
  quantities.cpp
  session.cpp
  settings.cpp
)
recfn_system_sources(recfn ON linux posix SOURCES endings/first_signal.cpp)
recfn_system_sources(recfn ON linux
  SOURCES attach/requests.cpp attach/tool_session.cpp endings/by_process_copy.cpp)
recfn_system_sources(recfn ON posix SOURCES endings/by_thread.cpp)
recfn_system_sources(recfn ON windows SOURCES endings/by_console.cpp)
target_link_libraries(recfn PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)

recfn_need_fmt()

target_sources(recfn PRIVATE
  attach/requests.cpp
  attach/tool_session.cpp
  endings.cpp
  environment.cpp
  metrics_file.cpp
  metrics_writer.cpp
  option_list.cpp
  paths.cpp
  quantities.cpp
  session.cpp
  settings.cpp
)
target_link_libraries(recfn PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)

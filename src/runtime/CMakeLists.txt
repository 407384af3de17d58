recfn_need_fmt()

target_sources(recfn PRIVATE
  environment.cpp
  metrics_writer.cpp
  quantities.cpp
  session.cpp
  settings.cpp
)
target_link_libraries(recfn PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)

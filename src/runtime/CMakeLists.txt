recfn_need_fmt()

target_sources(recfn PRIVATE
  environment.cpp
  metrics_writer.cpp
  path_pattern.cpp
  quantities.cpp
  save.cpp
  settings.cpp
)
target_link_libraries(recfn PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)

add_subdirectory(dumps)

target_sources(recfn PRIVATE
  chunks.cpp
  event_log.cpp
  lane.cpp
  lane_copy.cpp
  notes.cpp
  profiler.cpp
  recorder.cpp
  recording.cpp
  trace_builder.cpp
)

add_subdirectory(statistics)

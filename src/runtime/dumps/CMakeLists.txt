target_sources(recfn PRIVATE
  crash_dump.cpp
  crash_json.cpp
  dump_path.cpp
  dumper.cpp
  flight_recorder.cpp
  slow_scopes.cpp
)

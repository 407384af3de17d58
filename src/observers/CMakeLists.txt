target_sources(recfn PRIVATE
  budget/budget.cpp
  budget/controller.cpp
  budget/costs.cpp
  budget/throttle.cpp

  statistics/arena.cpp
  statistics/merger.cpp
  statistics/name_table.cpp
  statistics/shard.cpp
  statistics/statistics.cpp
  statistics/statistics_observer.cpp
  statistics/statistics_registration.cpp
  statistics/store.cpp

  timeline/chunks.cpp
  timeline/dumps/dump_path.cpp
  timeline/dumps/dumper.cpp
  timeline/dumps/slow_scopes.cpp
  timeline/event_log.cpp
  timeline/flight_recorder.cpp
  timeline/pending_starts.cpp
  timeline/profiler.cpp
  timeline/thread_log.cpp
  timeline/thread_log_copy.cpp
  timeline/timeline_observer.cpp
  timeline/timeline_registration.cpp
  timeline/trace_builder.cpp
)
recfn_system_sources(recfn ON linux posix
  SOURCES timeline/dumps/crash_dump.cpp timeline/dumps/crash_json.cpp)

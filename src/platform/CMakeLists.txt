target_sources(recfn PRIVATE
  atomic_file.cpp
  clock.cpp
  fence.cpp
  memory.cpp
  output.cpp
  process.cpp
  resident_memory.cpp
  signals.cpp
  system_file.cpp
  thread.cpp
  ticker.cpp
  worker.cpp
)

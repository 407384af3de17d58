target_sources(recfn PRIVATE
  clock.cpp
  fence.cpp
  memory.cpp
  process.cpp
  resident_memory.cpp
  signals.cpp
  system_file.cpp
  thread.cpp
  ticker.cpp
  worker.cpp
)

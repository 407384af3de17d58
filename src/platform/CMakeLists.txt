target_sources(recfn PRIVATE
  fence.cpp
  memory.cpp
  process.cpp
  thread.cpp
)

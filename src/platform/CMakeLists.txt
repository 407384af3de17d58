target_sources(recfn PRIVATE
  linux/clock.cpp
  linux/fence.cpp
  linux/modules.cpp
  linux/notifier.cpp
  linux/resident_memory.cpp
  linux/signals.cpp
  linux/system_file.cpp
  linux/thread.cpp
  posix/background_thread.cpp
  posix/fork.cpp
  posix/memory.cpp
  posix/output.cpp
  posix/process.cpp
)

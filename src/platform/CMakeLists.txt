target_sources(recfn PRIVATE background_thread.cpp clock.cpp process.cpp)

recfn_system_sources(recfn ON linux posix SOURCES
  posix/call_stack.cpp posix/clock.cpp posix/end_signals.cpp posix/fork.cpp posix/job.cpp
  posix/memory.cpp posix/output.cpp posix/own_thread.cpp posix/process.cpp posix/signals.cpp
  posix/thread.cpp)

recfn_system_sources(recfn ON linux SOURCES
  linux/call_instruction.cpp linux/clock_source.cpp linux/debuggers.cpp linux/dying.cpp
  linux/faults.cpp linux/fence.cpp linux/host_allocator.cpp linux/imports.cpp linux/job.cpp
  linux/modules.cpp linux/notifier.cpp linux/own_thread.cpp linux/raw_stack.cpp
  linux/resident_memory.cpp linux/scheduler.cpp linux/signal_calls.cpp linux/process_copy.cpp
  linux/system_file.cpp linux/thread_identity.cpp)

recfn_system_sources(recfn ON posix windows SOURCES without_linux.cpp)

recfn_system_sources(recfn ON posix SOURCES
  posix/dying.cpp posix/faults.cpp posix/notifier.cpp posix/thread_identity.cpp
  posix/without_linux.cpp)

recfn_system_sources(recfn ON windows SOURCES
  windows/clock.cpp windows/console.cpp windows/fence.cpp windows/fork.cpp windows/job.cpp
  windows/memory.cpp windows/notifier.cpp windows/output.cpp windows/own_thread.cpp
  windows/process.cpp windows/thread.cpp windows/signals.cpp)

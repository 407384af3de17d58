target_sources(recfn PRIVATE
  close.cpp
  context.cpp
  errors.cpp
  frame_pool.cpp
  observer.cpp
  open.cpp
  outputs.cpp
  quick_path.cpp
  quiescence.cpp
  registry.cpp
  site_rates.cpp
  site_table.cpp
  thread_events.cpp
  thread_state.cpp
  view.cpp
)

target_sources(recfn PRIVATE
  aggregator.cpp
  budget.cpp
  costs.cpp
  gatherer.cpp
  governor.cpp
  merger.cpp
  name_table.cpp
  shard.cpp
  statistics.cpp
  store.cpp
)

add_subdirectory(statistics)
add_subdirectory(timeline)

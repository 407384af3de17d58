recfn_need_json()

recfn_add_gtest(formats_test
  SOURCES manual_test.cpp save_test.cpp summary_text_test.cpp timeline_test.cpp
  LIBRARIES recfn::recfn nlohmann_json::nlohmann_json)
if(NOT WIN32)
  target_sources(formats_test PRIVATE save_posix_test.cpp)
endif()
recfn_reach_private(formats_test formats/timeline.cpp)
recfn_reach_private(formats_test model/names.cpp)
recfn_reach_private(formats_test base/site_name.cpp)
target_compile_definitions(formats_test PRIVATE RECFN_TEST_LOCALES="${locales}")

recfn_add_gtest(load_test
  SOURCES load_chrome_test.cpp load_test.cpp merge_traces_test.cpp
  LIBRARIES recfn::recfn)
target_compile_definitions(load_test PRIVATE
  RECFN_RELEASE_1="${CMAKE_CURRENT_SOURCE_DIR}/release-1.0"
  RECFN_RELEASE_1_1="${CMAKE_CURRENT_SOURCE_DIR}/release-1.1")

recfn_add_gtest(summaries_test
  SOURCES diff_test.cpp load_summary_test.cpp merge_summaries_test.cpp
  LIBRARIES recfn::recfn)
target_compile_definitions(summaries_test PRIVATE
  RELEASE_1_SUMMARY="${CMAKE_CURRENT_SOURCE_DIR}/release-1.0/summary.json")

recfn_need_json()

recfn_add_gtest(export_test
  SOURCES manual_test.cpp save_test.cpp summary_text_test.cpp timeline_test.cpp
  LIBRARIES recfn::recfn nlohmann_json::nlohmann_json)
recfn_reach_private(export_test export/timeline.cpp)
target_compile_definitions(export_test PRIVATE RECFN_TEST_LOCALES="${locales}")

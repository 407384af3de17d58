recfn_need_json()

# The layout is private to the library, so its source is compiled into the test.
recfn_add_gtest(export_test
  SOURCES manual_test.cpp save_test.cpp summary_text_test.cpp timeline_test.cpp
          ${PROJECT_SOURCE_DIR}/src/export/timeline.cpp
  LIBRARIES recfn::recfn nlohmann_json::nlohmann_json)
target_compile_definitions(export_test PRIVATE RECFN_TEST_LOCALES="${locales}")

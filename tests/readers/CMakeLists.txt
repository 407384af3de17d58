# Real readers open what recfn saves. They are other people's programs, so a sanitizer adds nothing.
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

include(python_tests.cmake)
recfn_add_program(save_described SOURCES save_described.cpp LIBRARIES recfn::recfn)
recfn_add_program(merge_files SOURCES merge_files.cpp LIBRARIES recfn::recfn)

foreach(reader perfetto promtool report report_calls report_flame text)
  recfn_add_unittest(readers.${reader} RECFN_SAVE_DESCRIBED=$<TARGET_FILE:save_described>
    RECFN_MERGE_FILES=$<TARGET_FILE:merge_files>)
endforeach()

# Rules about the sources and the manual, which no build option changes.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(RECFN_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT Python3_FOUND)
  return()
endif()
foreach(rules extensions layers manual releases)
  add_test(NAME project.${rules} COMMAND Python3::Interpreter -B -m unittest -v test_${rules}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

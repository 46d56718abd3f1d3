# It is not installed, and is built only when asked for or with the tests.
add_executable(lamina-bench main.cpp workloads.cpp)
target_link_libraries(lamina-bench PRIVATE lamina-support Lamina::kernels)
set_source_files_properties(workloads.cpp PROPERTIES COMPILE_OPTIONS -O3)
if(NOT LAMINA_TESTS)
  set_target_properties(lamina-bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

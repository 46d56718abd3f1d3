# Compiles kernel.cu where there is an nvcc. No GPU is needed, since nothing is run.
find_program(LAMINA_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(LAMINA_NVCC)
  execute_process(COMMAND ${LAMINA_NVCC} --help OUTPUT_VARIABLE nvcc_help)
endif()
if(nvcc_help MATCHES "c\\+\\+20")
  add_test(NAME cpp-cuda COMMAND ${LAMINA_NVCC} -std=c++20 --Werror all-warnings
    -I${PROJECT_SOURCE_DIR}/bindings/cpp/include -I${PROJECT_SOURCE_DIR}/libcontainer/include
    -I${PROJECT_SOURCE_DIR}/libtypes/include -c ${CMAKE_CURRENT_LIST_DIR}/kernel.cu -o kernel.o)
else()
  add_test(NAME cpp-cuda COMMAND ${CMAKE_COMMAND} -E echo "skipped: no nvcc that has C++20")
  set_tests_properties(cpp-cuda PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endif()

find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lamina ${sources})
target_link_libraries(lamina PRIVATE CLI11::CLI11 lamina-support Lamina::kernels)
# It only reads the arguments, and optimising CLI11 would triple its compile time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

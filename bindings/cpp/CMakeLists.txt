add_library(lamina-cpp INTERFACE)
target_include_directories(lamina-cpp INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(lamina-cpp INTERFACE cxx_std_20)

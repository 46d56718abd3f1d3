find_library(LAMINA_SLEEF_LIBRARY sleef REQUIRED)

lamina_library(kernels)
target_link_libraries(lamina-kernels
  PUBLIC Lamina::container PRIVATE lamina-simd ${LAMINA_SLEEF_LIBRARY} ${CMAKE_DL_LIBS})

file(GLOB hot CONFIGURE_DEPENDS src/ops/*.cpp)
list(FILTER hot EXCLUDE REGEX "/row\\.cpp$")
list(APPEND hot src/engine/tiles.cpp src/functions/grids.cpp src/random/sampler.cpp
  src/engine/mixed.cpp src/fuse/chain.cpp src/reduce/sum_loops.cpp
  src/reduce/folds.cpp src/reduce/loops.cpp src/scan/running.cpp src/sort/key_loops.cpp)
list(APPEND hot src/linalg/loops.cpp src/linalg/small.cpp src/linalg/tall.cpp)
lamina_hot_sources(${hot})
# A tile's last few elements are not worth a second vector loop. Clang need not report the formulas
# that cannot be vectorised.
set_property(SOURCE ${hot} APPEND PROPERTY COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>
  $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)

add_subdirectory(blas)
add_subdirectory(cuda)

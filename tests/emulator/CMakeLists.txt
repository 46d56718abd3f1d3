# The emulated CUDA driver and libraries. This is a project of its own, so that one optimised build
# without sanitizers serves every build of Lamina. `run` builds and uses it.
cmake_minimum_required(VERSION 3.22)
project(LaminaEmulator CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(CUDAToolkit 13 REQUIRED)
find_package(fmt REQUIRED)
find_library(OPENBLAS openblas REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno -fopenmp-simd)
add_link_options(-Wl,--no-undefined)
include_directories(.)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp ptx/*.cpp)
add_library(cuda SHARED ${sources} libraries/library.cpp)
set_target_properties(cuda PROPERTIES SOVERSION 1)
target_compile_options(cuda PRIVATE -O2 -fno-semantic-interposition)
target_link_libraries(cuda PUBLIC fmt::fmt)
target_link_options(cuda PRIVATE -Wl,-Bsymbolic
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_precompile_headers(cuda PRIVATE <cuda.h> <fmt/format.h> <algorithm> <cmath> <deque>
  <functional> <map> <memory> <string> <unordered_map> <vector>)

# Lanes are computed with vector instructions, and libdevice is made of fused multiply-adds.
include(CheckCXXSourceRuns)
check_cxx_source_runs([[
  int main() { return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")); }
]] HAS_AVX2)
if(HAS_AVX2)
  target_compile_options(cuda PRIVATE -mavx2 -mfma)
endif()

# The real libraries give their symbols the soname as a version, which linked programs ask for.
function(stand_in name version)
  add_library(${name} SHARED libraries/${name}.cpp)
  set_target_properties(${name} PROPERTIES SOVERSION ${version})
  target_compile_options(${name} PRIVATE -O1 -fno-semantic-interposition)
  target_link_libraries(${name} PRIVATE cuda ${ARGN})
  target_link_options(${name} PRIVATE -Wl,--default-symver)
endfunction()

stand_in(cublas 13)
stand_in(cusolver 12 ${OPENBLAS})
stand_in(cufft 12)

# For `run`, which must let programs find the real NVRTC.
get_filename_component(nvrtc_folder ${CUDA_nvrtc_LIBRARY} DIRECTORY)
file(WRITE ${PROJECT_BINARY_DIR}/nvrtc-folder ${nvrtc_folder})

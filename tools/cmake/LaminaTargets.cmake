# How every target of the project is compiled and linked.
include(GNUInstallDirs)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most code gains nothing from -O3 but compile time. Loops that do ask for it themselves.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Without contraction, basic arithmetic gives the same bits on every target.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
# GCC would clear small objects with `rep stos`, which takes longer to start than memset to end.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-mstringop-strategy=libcall>)
endif()
if(LAMINA_WERROR)
  add_compile_options(-Werror)
endif()
if(LAMINA_SANITIZE)
  add_compile_options(-fsanitize=${LAMINA_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAMINA_SANITIZE})
endif()

# lamina_library(NAME): the shared library liblamina-NAME, from src/ and include/ of this folder.
# Libraries are declared from the lowest layer up.
function(lamina_library name)
  set(target lamina-${name})
  set(exports ${PROJECT_SOURCE_DIR}/tools/cmake/exports.map)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(${target} SHARED ${sources})
  add_library(Lamina::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} SOVERSION 1 INSTALL_RPATH $ORIGIN LINK_DEPENDS ${exports})
  # A wheel cannot hold symbolic links, so there each file has its SONAME for a name.
  if(NOT LAMINA_LIBRARIES_ONLY)
    set_target_properties(${target} PROPERTIES
      VERSION 1.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
  set_property(GLOBAL APPEND PROPERTY LAMINA_LIBRARIES ${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  target_compile_options(${target} PRIVATE -fno-plt -fno-semantic-interposition)
  # It is never unloaded, since threads call into it as they end.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
  target_link_libraries(${target} PRIVATE lamina-support)
  if(LAMINA_COVERAGE)
    target_compile_options(${target} PRIVATE -fprofile-instr-generate -fcoverage-mapping)
    target_link_options(${target} PRIVATE -fprofile-instr-generate)
  endif()
  if(LAMINA_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <cmath> <complex>
      <cstring> <functional> <memory> <mutex> <optional> <span> <string> <vector>
      ${PROJECT_SOURCE_DIR}/libtypes/support/lamina/support/format.hpp)
  endif()
endfunction()

# The fuzz targets, which docs/testing.md describes.
option(LAMINA_FUZZ "Build a libFuzzer program for each fuzz target, as tools/fuzz does" OFF)

set(fuzz_targets type_text type_binary buffer_format csv json npy lam expression calls)

file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(libfuzzer|replay)\\.cpp$")
add_library(lamina-fuzz STATIC ${sources})
target_link_libraries(lamina-fuzz PUBLIC lamina-test-support)
target_include_directories(lamina-fuzz SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# The other targets do without libkernels, which takes longest to build.
set_property(SOURCE fuzz/calls_target.cpp fuzz/expression_target.cpp
  PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/libkernels/include)

add_executable(fuzz-replay fuzz/replay.cpp)
target_link_libraries(fuzz-replay PRIVATE lamina-fuzz Lamina::kernels)
foreach(target IN LISTS fuzz_targets)
  add_test(NAME fuzz-${target} COMMAND fuzz-replay ${target}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

if(LAMINA_FUZZ)
  target_compile_options(lamina-types PRIVATE -O1 -fsanitize=fuzzer-no-link)
  target_compile_options(lamina-container PRIVATE -O1 -fsanitize=fuzzer-no-link)
  # Optimising its instrumented loops would take longer than a campaign.
  target_compile_options(lamina-kernels PRIVATE -O0 -fsanitize=fuzzer-no-link
    -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
  set_property(SOURCE fuzz/values.cpp PROPERTY COMPILE_OPTIONS -O1)
  foreach(target IN LISTS fuzz_targets)
    add_executable(fuzz-${target} fuzz/libfuzzer.cpp)
    target_compile_definitions(fuzz-${target} PRIVATE FUZZ_TARGET=${target})
    target_link_libraries(fuzz-${target} PRIVATE lamina-fuzz)
    # libFuzzer reads the counters of every loaded library after each input.
    target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer LINKER:--as-needed)
  endforeach()
  target_link_libraries(fuzz-expression PRIVATE Lamina::kernels)
  target_link_libraries(fuzz-calls PRIVATE Lamina::kernels)
else()
  # This gives clang-tidy the file's flags.
  add_library(fuzz-entry OBJECT EXCLUDE_FROM_ALL fuzz/libfuzzer.cpp)
  target_compile_definitions(fuzz-entry PRIVATE FUZZ_TARGET=calls)
  target_link_libraries(fuzz-entry PRIVATE lamina-fuzz)
endif()

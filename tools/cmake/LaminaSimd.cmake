# lamina-simd: Highway, set up as lamina/support/simd.hpp describes. It is not installed.
find_package(hwy 1.0.3 REQUIRED CONFIG)

add_library(lamina-simd INTERFACE)
target_include_directories(lamina-simd INTERFACE ${PROJECT_SOURCE_DIR}/libcontainer/support)
target_link_libraries(lamina-simd INTERFACE hwy::hwy)
# Highway's operations are all inline. Its library is needed only for assertions in debug builds,
# and some releases calibrate a timer when it loads.
target_link_options(lamina-simd INTERFACE LINKER:--as-needed)

# lamina_hot_sources(FILE...): sources whose plain loops the compiler should vectorise.
function(lamina_hot_sources)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS
    $<$<NOT:$<CONFIG:Debug>>:-O3> -fno-trapping-math)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

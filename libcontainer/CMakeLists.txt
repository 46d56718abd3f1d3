find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
# Only the header is used: its functions are compiled inline.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
include(LaminaSimd)

lamina_library(container)
target_link_libraries(lamina-container PUBLIC Lamina::types PRIVATE lamina-simd Threads::Threads)
target_link_libraries(lamina-container PRIVATE simdjson::simdjson ${CMAKE_DL_LIBS})
target_include_directories(lamina-container SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
lamina_hot_sources(src/value/list_copy.cpp src/runtime/cast_loops.cpp src/runtime/move_loops.cpp)

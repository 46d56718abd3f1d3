find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
include(LaminaSimd)

lamina_library(container)
target_link_libraries(lamina-container PUBLIC Lamina::types PRIVATE lamina-simd Threads::Threads)
target_link_libraries(lamina-container PRIVATE simdjson::simdjson)
lamina_hot_sources(src/runtime/cast_loops.cpp src/runtime/move_loops.cpp)

find_package(Threads REQUIRED)
include(LaminaSimd)

lamina_library(container)
target_link_libraries(lamina-container PUBLIC Lamina::types PRIVATE lamina-simd Threads::Threads)

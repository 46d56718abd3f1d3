lamina_library(container)
target_link_libraries(lamina-container PUBLIC Lamina::types)

find_package(fmt 8 REQUIRED)

# Stateless helpers that all three libraries compile in. They are not installed.
add_library(lamina-support INTERFACE)
target_include_directories(lamina-support INTERFACE support)
target_link_libraries(lamina-support INTERFACE lamina-cpp fmt::fmt)

lamina_library(types)
set_source_files_properties(src/base.cpp PROPERTIES
  COMPILE_DEFINITIONS LAMINA_VERSION="${PROJECT_VERSION}")

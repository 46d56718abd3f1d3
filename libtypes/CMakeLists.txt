find_package(fmt 8 REQUIRED)

# Stateless helpers that all three libraries compile in. They are not installed.
add_library(lamina-support INTERFACE)
target_include_directories(lamina-support INTERFACE support)
target_link_libraries(lamina-support INTERFACE lamina-cpp fmt::fmt)

lamina_library(types)
set_property(SOURCE src/base.cpp PROPERTY COMPILE_DEFINITIONS
  LAMINA_VERSION="${PROJECT_VERSION}" LAMINA_MAJOR=${PROJECT_VERSION_MAJOR}
  LAMINA_MINOR=${PROJECT_VERSION_MINOR} LAMINA_PATCH=${PROJECT_VERSION_PATCH})

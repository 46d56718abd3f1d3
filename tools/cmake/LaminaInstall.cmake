# What `cmake --install` lays out. No installed file names the prefix, so the tree can be moved.
# The components are `runtime`, `development` and `command`.
include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY LAMINA_LIBRARIES)

# Everything, for C. Lamina::cpp adds the C++ headers' language level.
add_library(lamina-all INTERFACE)
add_library(Lamina::lamina ALIAS lamina-all)
set_target_properties(lamina-all PROPERTIES EXPORT_NAME lamina)
target_link_libraries(lamina-all INTERFACE ${libraries})

if(LAMINA_LIBRARIES_ONLY)
  install(TARGETS ${libraries} LIBRARY COMPONENT runtime NAMELINK_SKIP)
  return()
endif()

add_library(Lamina::cpp ALIAS lamina-cpp)
set_target_properties(lamina-cpp PROPERTIES EXPORT_NAME cpp)
install(TARGETS ${libraries} lamina-all lamina-cpp EXPORT Lamina
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(target IN LISTS libraries ITEMS lamina-cpp)
  get_target_property(folder ${target} SOURCE_DIR)
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE COMPONENT development)
endforeach()

if(TARGET lamina)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(lamina PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  install(TARGETS lamina RUNTIME COMPONENT command)
endif()

# ---- find_package(Lamina) ----

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Lamina)
install(EXPORT Lamina NAMESPACE Lamina:: FILE LaminaTargets.cmake
  DESTINATION ${package} COMPONENT development)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/LaminaConfig.cmake.in
  package/LaminaConfig.cmake INSTALL_DESTINATION ${package})
# The ABI only grows, so any later version will do.
write_basic_package_version_file(package/LaminaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/LaminaConfig.cmake
              ${PROJECT_BINARY_DIR}/package/LaminaConfigVersion.cmake
  DESTINATION ${package} COMPONENT development)

# ---- pkg-config ----

option(LAMINA_PKGCONFIG_RPATH
  "Have pkg-config give programs a run path, so that they start from any prefix" ON)

function(lamina_pkgconfig name description requires libs)
  set(here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${here} OUTPUT_VARIABLE prefix)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
    OUTPUT_VARIABLE libdir)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
    OUTPUT_VARIABLE includedir)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lamina.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endfunction()

# Each layer requires the one below, so the lowest gives the run path for all.
set(below "")
foreach(target IN LISTS libraries)
  set(libs "-L\${libdir} -l${target}")
  if(LAMINA_PKGCONFIG_RPATH AND NOT below)
    string(APPEND libs " -Wl,-rpath,\${libdir}")
  endif()
  get_target_property(layer ${target} EXPORT_NAME)
  lamina_pkgconfig(${target} "Lamina's ${layer} library" "${below}" "${libs}")
  set(below "${target} = ${PROJECT_VERSION}")
endforeach()
lamina_pkgconfig(lamina "${PROJECT_DESCRIPTION}" "${below}" "")

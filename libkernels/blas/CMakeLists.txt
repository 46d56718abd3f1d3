# liblamina-blas, which libkernels loads from its own folder when it first needs BLAS or LAPACK.
find_library(LAMINA_OPENBLAS_LIBRARY openblas REQUIRED)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(lamina-blas MODULE module.cpp seats.cpp)
set_target_properties(lamina-blas PROPERTIES LINK_DEPENDS ${exports})
target_compile_definitions(lamina-blas PRIVATE LAMINA_VERSION="${PROJECT_VERSION}")
target_include_directories(lamina-blas PRIVATE ../src)
target_include_directories(lamina-blas SYSTEM PRIVATE
  ${LAMINA_FOLDER_OF_openblas_config_h} ${LAMINA_FOLDER_OF_lapack_h})
target_link_libraries(lamina-blas PRIVATE ${LAMINA_OPENBLAS_LIBRARY} ${CMAKE_DL_LIBS})
target_link_options(lamina-blas PRIVATE LINKER:--version-script=${exports})
install(TARGETS lamina-blas LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)

add_dependencies(lamina-kernels lamina-blas)

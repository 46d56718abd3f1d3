# The tests that are shell scripts. Each takes the build folder.
function(lamina_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endfunction()

lamina_script_test(cli cli/test.sh)
lamina_script_test(reference cli/reference.sh)

# A plain program cannot load libraries that were built with sanitizers.
if(NOT LAMINA_SANITIZE)
  lamina_script_test(abi abi/test.sh)
  lamina_script_test(examples install/examples.sh)
  lamina_script_test(frozen-clients frozen/clients.sh)
  lamina_script_test(install install/test.sh)
  lamina_script_test(packages cli/packages.sh)
endif()

# Those scripts build these programs. The target is here to give clang-tidy and editors their flags.
file(GLOB programs CONFIGURE_DEPENDS install/consumer/*.c install/consumer/*.cpp frozen/*.c
  ${PROJECT_SOURCE_DIR}/docs/examples/*.c ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
add_library(outside-programs OBJECT EXCLUDE_FROM_ALL ${programs})
target_link_libraries(outside-programs PRIVATE Lamina::lamina Lamina::cpp)

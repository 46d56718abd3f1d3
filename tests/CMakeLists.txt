find_package(Catch2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(lamina-test-support STATIC ${support_sources})
target_include_directories(lamina-test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lamina-test-support PUBLIC
  Catch2::Catch2 nlohmann_json::nlohmann_json lamina-support Lamina::container)
# Tests spend their time in the libraries, so optimising them would only slow the build.
target_compile_options(lamina-test-support PUBLIC -O0)

# Each folder is one program, test-FOLDER, made of all its sources.
function(lamina_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test-${folder} ${sources})
  target_link_libraries(test-${folder} PRIVATE lamina-test-support ${ARGN})
  target_precompile_headers(test-${folder} PRIVATE support/catch.hpp)
endfunction()

function(lamina_test folder)
  lamina_test_program(${folder} ${ARGN})
  add_test(NAME ${folder} COMMAND test-${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

lamina_test(types)
lamina_test(runtime Lamina::container)
lamina_test(container Lamina::container)
lamina_test(files Lamina::container)
lamina_test(cpp Lamina::container)
lamina_test(exchange Lamina::container)
target_include_directories(test-exchange SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

include(Scripts.cmake)
include(fuzz/Fuzz.cmake)
lamina_test(kernels Lamina::kernels)
lamina_test(threads Lamina::kernels)
# The longest go first, so that no core waits long for the last.
set_tests_properties(kernels files PROPERTIES COST 100)

# The manual's plug-in, which must resolve every symbol without Lamina's libraries.
add_library(example_plugin MODULE ${PROJECT_SOURCE_DIR}/docs/examples/example_plugin.c)
set_target_properties(example_plugin PROPERTIES PREFIX "")
target_include_directories(example_plugin PRIVATE
  $<TARGET_PROPERTY:Lamina::kernels,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(example_plugin PRIVATE m)
add_dependencies(test-kernels example_plugin)
set_property(SOURCE kernels/plugin_test.cpp PROPERTY COMPILE_DEFINITIONS
  EXAMPLE_PLUGIN="$<TARGET_FILE:example_plugin>" NOT_A_PLUGIN="$<TARGET_FILE:Lamina::types>")

lamina_test(faults Lamina::kernels)
add_dependencies(test-faults example_plugin)
target_compile_definitions(test-faults PRIVATE EXAMPLE_PLUGIN="$<TARGET_FILE:example_plugin>")

if(NOT LAMINA_SANITIZE)
  include(cpp/kernel.cmake)
  include(emulator/Tests.cmake)
endif()

# The device suite runs on the emulator, and also on a GPU if there is one.
if(TARGET lamina-cuda)
  lamina_test_program(device Lamina::kernels ${CMAKE_DL_LIBS})
  find_package(CUDAToolkit REQUIRED)
  target_include_directories(test-device SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(test-device PRIVATE ${PROJECT_SOURCE_DIR}/libcontainer/support)
  file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/device device/*_test.cpp)
  foreach(part IN LISTS parts)
    string(REPLACE _test.cpp "" part ${part})
    add_test(NAME device-${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/device/suite.sh ${PROJECT_BINARY_DIR} "-#" "[#${part}_test]")
    set_tests_properties(device-${part} PROPERTIES COST 50)
  endforeach()
  if(NOT LAMINA_SANITIZE)
    lamina_script_test(device-processes device/test.sh)
  endif()
endif()

cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES C CXX)

find_package(Lamina 0.1 REQUIRED COMPONENTS types kernels)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE Lamina::lamina Lamina::cpp)

add_executable(version version.c)
target_link_libraries(version PRIVATE Lamina::types)

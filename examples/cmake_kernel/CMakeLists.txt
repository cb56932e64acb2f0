cmake_minimum_required(VERSION 3.16)
project(thumbnail C)

add_library(thumbnail STATIC src/thumbnail.c)
target_include_directories(thumbnail PUBLIC include)
set_target_properties(thumbnail PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The gate checks the library just as this build makes it, through a shim in a loadable module.
find_program(KERNELGATE kernelgate REQUIRED)
execute_process(COMMAND ${KERNELGATE} include-dir OUTPUT_VARIABLE KERNELGATE_INCLUDE
                OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(thumbnail_gate MODULE src/shim.c)
target_include_directories(thumbnail_gate PRIVATE ${KERNELGATE_INCLUDE})
target_link_libraries(thumbnail_gate PRIVATE thumbnail)

enable_testing()
add_test(NAME conformance COMMAND ${KERNELGATE} run --config ${CMAKE_SOURCE_DIR}/kernelgate.yaml)

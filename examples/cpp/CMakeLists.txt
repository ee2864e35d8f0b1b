cmake_minimum_required(VERSION 3.21)
project(dlib_events LANGUAGES CXX)

find_package(facsfast REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(dlib REQUIRED IMPORTED_TARGET dlib-1 blas lapack)
add_executable(dlib_events dlib_events.cpp)
target_compile_definitions(dlib_events PRIVATE MODEL_DIR="${facsfast_MODEL_DIR}")
target_link_libraries(dlib_events PRIVATE facsfast::facsfast PkgConfig::dlib)

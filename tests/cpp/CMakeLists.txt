# Another project's view of the installed static library. `make portable` builds it.
cmake_minimum_required(VERSION 3.21)
project(downstream LANGUAGES CXX)

find_package(facsfast REQUIRED)
add_executable(real_time real_time.cpp)
target_link_libraries(real_time PRIVATE facsfast::static)

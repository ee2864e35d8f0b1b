cmake_minimum_required(VERSION 3.21)
project(events LANGUAGES C)

find_package(facsfast REQUIRED)
add_executable(events events.c)
target_link_libraries(events PRIVATE facsfast::facsfast)

cmake_minimum_required(VERSION 3.18)
project(track CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(pixgraph 0.1 REQUIRED)
# It needs only OpenCV's core, which Debian packages without files for CMake.
find_path(OPENCV_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)

add_executable(track track.cpp)
target_include_directories(track SYSTEM PRIVATE ${OPENCV_HEADERS})
target_link_libraries(track PRIVATE pixgraph::pixgraph ${OPENCV_CORE})

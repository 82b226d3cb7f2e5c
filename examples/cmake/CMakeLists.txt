# cmake -S . -B build -DCMAKE_PREFIX_PATH=~/.local && cmake --build build && build/multiply
cmake_minimum_required(VERSION 4.4)
project(multiply LANGUAGES CXX)

find_package(ladder 0.1 REQUIRED)

add_executable(multiply multiply.cpp)
target_compile_features(multiply PRIVATE cxx_std_23)
target_link_libraries(multiply PRIVATE ladder::ladder) # or ladder::ladder_static

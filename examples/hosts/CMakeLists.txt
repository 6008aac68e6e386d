# Hosts, built against an installed luagpu:
#   cmake -S examples/hosts -B hosts -DCMAKE_PREFIX_PATH=PREFIX && cmake --build hosts
cmake_minimum_required(VERSION 3.18)
project(hosts C)

find_package(luagpu 0.1 REQUIRED)
find_package(Lua 5.4 EXACT REQUIRED)
include_directories(SYSTEM ${LUA_INCLUDE_DIR})

set(LINKAGE static CACHE STRING "Which library to link: static or shared")
link_libraries(luagpu::${LINKAGE} ${LUA_LIBRARIES})

add_executable(minimal minimal.c)

file(COPY particles.lua reaction.lua stepper.lua DESTINATION .)

find_package(OpenCL)
if(OpenCL_FOUND)
  add_executable(particles-opencl particles.c opencl.c)
  target_link_libraries(particles-opencl OpenCL::OpenCL)
endif()

find_path(CUDA_INCLUDE cuda.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_library(CUDA_DRIVER NAMES libcuda.so.1)
if(CUDA_INCLUDE AND CUDA_DRIVER)
  add_executable(particles-cuda particles.c cuda.c)
  target_include_directories(particles-cuda SYSTEM PRIVATE ${CUDA_INCLUDE})
  target_link_libraries(particles-cuda ${CUDA_DRIVER})
endif()

find_package(glfw3 3.3 QUIET)
find_package(OpenGL QUIET COMPONENTS OpenGL)
if(glfw3_FOUND AND OpenGL_OpenGL_FOUND)
  add_executable(window window.c)
  target_link_libraries(window glfw OpenGL::OpenGL)
endif()

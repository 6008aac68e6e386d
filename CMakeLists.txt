cmake_minimum_required(VERSION 3.16)
project(gpu VERSION 0.2.0 LANGUAGES C)

option(GPU_LIBRARIES "Build and install libluagpu, for programs that embed Lua" ON)
option(GPU_TESTS "Build the programs and libraries that the specs use" OFF)
option(GPU_WERROR "Build the sources with -Wall -Wextra -Werror" OFF)
set(GPU_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
include(cmake/lua.cmake)
set(GPU_MODULE_DIR lib/lua/${lua_version} CACHE STRING "Where the module is installed")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

file(GLOB_RECURSE bundled CONFIGURE_DEPENDS lua/gpu/*.lua kernels/*)
add_custom_command(
  OUTPUT resources.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=resources.c
          -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${bundled} cmake/embed.cmake
  VERBATIM)

if(WIN32)
  set(system_sources src/os/windows/*.c)
  set(system_libraries advapi32 cfgmgr32 setupapi)
  set(system_definitions _WIN32_WINNT=0x0602 WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS
                         __USE_MINGW_ANSI_STDIO=1)
  set(export "__declspec(dllexport)")
  find_library(GPU_LUA_LIBRARY NAMES lua54 lua5.4 lua HINTS ENV LUA_DIR PATH_SUFFIXES lib)
  if(NOT GPU_LUA_LIBRARY)
    message(FATAL_ERROR "Lua 5.4's library was not found; set GPU_LUA_LIBRARY to it")
  endif()
else()
  find_package(Threads REQUIRED)
  set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
  set(export "__attribute__((visibility(\"default\")))")
  if(APPLE)
    set(system_sources src/os/posix/*.c src/os/macos/*.c)
    set(system_definitions _DARWIN_C_SOURCE)
  else()
    set(system_sources src/os/posix/*.c src/os/linux/*.c)
    set(system_definitions _GNU_SOURCE GPU_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}"
                           GPU_SYSTEM_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
  endif()
endif()
if(GPU_WERROR)
  set(warnings -Wall -Wextra -Werror)
endif()

file(GLOB lower_sources CONFIGURE_DEPENDS src/base/*.c src/os/*.c ${system_sources}
     src/backend/*.c src/backend/*/*.c)
file(GLOB_RECURSE upper_sources CONFIGURE_DEPENDS src/core/*.c src/cluster/*.c src/format/*.c
     src/lua/*.c)
if(NOT lua_version STREQUAL 5.4)
  include(cmake/planner.cmake)
endif()

# The program that tries drivers. A sanitizer would take a driver's crash for its own.
add_executable(gpu-probe src/probe/main.c ${lower_sources})
target_include_directories(gpu-probe PRIVATE src)
target_compile_definitions(gpu-probe PRIVATE ${system_definitions})
target_compile_options(gpu-probe PRIVATE ${warnings})
target_link_libraries(gpu-probe PRIVATE ${system_libraries})

add_library(gpu_objects OBJECT ${lower_sources} ${upper_sources} resources.c)
add_dependencies(gpu_objects gpu-probe)
set_target_properties(gpu_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(gpu_objects PRIVATE src PUBLIC include)
target_include_directories(gpu_objects SYSTEM PUBLIC ${GPU_LUA_INCLUDE_DIR})
target_compile_definitions(gpu_objects PRIVATE ${system_definitions}
                           GPU_VERSION="${PROJECT_VERSION}" "LUAGPU_API=${export}")
target_compile_options(gpu_objects PRIVATE ${warnings})
target_link_libraries(gpu_objects PUBLIC ${system_libraries})
if(WIN32)
  install(TARGETS gpu-probe RUNTIME DESTINATION ${GPU_MODULE_DIR})
else()
  if(NOT APPLE)
    target_compile_options(gpu_objects PRIVATE -fno-plt)
    target_link_options(gpu-probe PRIVATE -s)
  endif()
  # A launch crosses many files. The objects keep plain code too, for libluagpu.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
    set(link_time_code ON)
    target_compile_options(gpu_objects PRIVATE -flto=auto -ffat-lto-objects)
    set_source_files_properties(src/core/device/probe.c PROPERTIES COMPILE_OPTIONS -fno-lto)
  endif()
  target_compile_options(gpu-probe PRIVATE -g0)
  set_target_properties(gpu-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
  set_source_files_properties(src/core/device/probe.c PROPERTIES
    OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/gpu-probe
    COMPILE_DEFINITIONS GPU_PROBE_FILE="${PROJECT_BINARY_DIR}/gpu-probe")
endif()
if(GPU_SANITIZE)
  set(sanitize -fsanitize=${GPU_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  target_compile_options(gpu_objects PUBLIC ${sanitize})
  target_link_options(gpu_objects PUBLIC ${sanitize})
endif()

function(link_as_module target)
  target_link_libraries(${target} PRIVATE gpu_objects ${planner_object})
  if(planner_object)
    add_dependencies(${target} gpu_planner)
  endif()
  if(WIN32)
    target_link_libraries(${target} PRIVATE ${GPU_LUA_LIBRARY})
  elseif(APPLE)
    # Lua's functions come from the program that loads the module.
    target_link_options(${target} PRIVATE "SHELL:-undefined dynamic_lookup")
  else()
    # Drivers keep threads and exit handlers that call back, so nothing may unload the module.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  endif()
  if(MINGW)
    target_link_options(${target} PRIVATE -static-libgcc)
  endif()
endfunction()

add_library(gpu MODULE)
set_target_properties(gpu PROPERTIES PREFIX "")
link_as_module(gpu)
install(TARGETS gpu LIBRARY DESTINATION ${GPU_MODULE_DIR})
install(PROGRAMS bin/lua-gpu DESTINATION bin)
install(DIRECTORY lua/gpu/definitions DESTINATION share/lua-gpu)

if(GPU_LIBRARIES)
  include(cmake/libraries.cmake)
endif()

if(GPU_TESTS)
  add_subdirectory(spec)
endif()

# For a script's Lua that is not 5.4: links the planner's files with a static Lua 5.4 into one
# object, in which that Lua's names are local. Takes those files out of upper_sources.
if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  message(FATAL_ERROR "On this system gpu can be built only for Lua 5.4")
endif()
find_path(GPU_PLANNER_INCLUDE_DIR lua.h HINTS /usr/include/lua5.4 /usr/local/include/lua5.4
          PATH_SUFFIXES lua5.4 lua54)
find_library(GPU_PLANNER_LIBRARY NAMES liblua5.4.a liblua54.a liblua.a)
if(GPU_PLANNER_INCLUDE_DIR)
  read_lua_version(${GPU_PLANNER_INCLUDE_DIR} planner_version)
endif()
if(NOT planner_version STREQUAL 5.4 OR NOT GPU_PLANNER_LIBRARY)
  message(FATAL_ERROR "For this Lua, gpu carries a Lua 5.4 of its own. Install its headers and its "
          "static library (on Debian, liblua5.4-dev), or set GPU_PLANNER_INCLUDE_DIR and "
          "GPU_PLANNER_LIBRARY.")
endif()

file(GLOB planner_sources CONFIGURE_DEPENDS src/lua/planner/inside/*.c src/lua/kernel/script.c)
list(REMOVE_ITEM upper_sources ${planner_sources})
add_library(gpu_inside OBJECT ${planner_sources})
set_target_properties(gpu_inside PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(gpu_inside PRIVATE src include)
target_include_directories(gpu_inside SYSTEM PRIVATE ${GPU_PLANNER_INCLUDE_DIR})
target_compile_definitions(gpu_inside PRIVATE ${system_definitions} GPU_PRIVATE_LUA
                           GPU_VERSION="${PROJECT_VERSION}")
target_compile_options(gpu_inside PRIVATE ${warnings})

set(planner_object ${PROJECT_BINARY_DIR}/planner.o)
set(planner_target gpu_planner)
separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
add_custom_command(
  OUTPUT ${planner_object}
  COMMAND ${CMAKE_C_COMPILER} ${flags} -r -nostdlib -o lua.o -Wl,--whole-archive
          ${GPU_PLANNER_LIBRARY}
  COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdin=gpu_planner_input
          --redefine-sym stdout=gpu_planner_output --redefine-sym stderr=gpu_planner_errors lua.o
  COMMAND ${CMAKE_C_COMPILER} ${flags} -r -nostdlib -o ${planner_object}
          $<TARGET_OBJECTS:gpu_inside> lua.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard -L lua* ${planner_object}
  DEPENDS gpu_inside $<TARGET_OBJECTS:gpu_inside>
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(gpu_planner DEPENDS ${planner_object})

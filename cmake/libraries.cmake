# libluagpu, static and shared, with its header, its CMake package and its pkg-config file. None of
# them names a Lua: the host brings its own.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  # One object, whose inner names cannot clash with a host's. Another release of GCC would refuse
  # it for this one's intermediate code, so that goes too.
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
  if(NOT planner_object) # a weak name alone would not take this from a static Lua
    set(kept_symbols -Wl,-u,luaopen_utf8)
  endif()
  add_custom_command(
    OUTPUT luagpu.o
    COMMAND ${CMAKE_C_COMPILER} ${flags} -r -nostdlib -fno-lto -o luagpu.o
            $<TARGET_OBJECTS:gpu_objects> ${planner_object} ${kept_symbols}
    COMMAND ${CMAKE_OBJCOPY} --wildcard -L gpu_* -L luagpu_command_support -R .gnu.lto_*
            -R .gnu.debuglto_* luagpu.o
    DEPENDS gpu_objects $<TARGET_OBJECTS:gpu_objects> ${planner_target}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(gpu_static STATIC luagpu.o)
  set_target_properties(gpu_static PROPERTIES LINKER_LANGUAGE C)
else()
  add_library(gpu_static STATIC $<TARGET_OBJECTS:gpu_objects>)
endif()
target_link_libraries(gpu_static INTERFACE ${system_libraries})
set_target_properties(gpu_static PROPERTIES EXPORT_NAME static OUTPUT_NAME luagpu)

add_library(gpu_shared SHARED)
set_target_properties(gpu_shared PROPERTIES EXPORT_NAME shared OUTPUT_NAME luagpu
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
link_as_module(gpu_shared)

if(NOT WIN32 AND NOT APPLE)
  target_link_options(gpu_shared PRIVATE
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/luagpu.map)
endif()
if(MSVC) # the DLL's import library has the plain name
  set_target_properties(gpu_static PROPERTIES OUTPUT_NAME luagpu_static)
endif()
if(link_time_code)
  # Optimizing at link time again would add much to every build.
  target_link_options(gpu_shared PRIVATE -fno-lto)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/luagpu)
install(TARGETS gpu_static gpu_shared EXPORT luagpu
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/luagpu.h TYPE INCLUDE)
install(EXPORT luagpu NAMESPACE luagpu:: FILE luagpu-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(luagpu-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/luagpu-config.cmake ${PROJECT_BINARY_DIR}/luagpu-config-version.cmake
        DESTINATION ${package_folder})
if(WIN32)
  install(TARGETS gpu-probe)
  list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE private_flags)
else()
  set(private_flags -pthread ${CMAKE_DL_LIBS} m)
  list(TRANSFORM private_flags PREPEND -l REGEX "^[^-]")
endif()

list(JOIN private_flags " " private_flags)
file(RELATIVE_PATH header_folder ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/luagpu.pc.in luagpu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/luagpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

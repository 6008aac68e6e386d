find_package(Threads REQUIRED)
set(standin_root ${PROJECT_BINARY_DIR}/standin)

# Builds <build>/standin/<folder>/<file>. Like the drivers that they stand for, stand-ins are
# optimized, never sanitized and never unloaded, and have no run path.
function(add_standin folder file)
  set(target standin_${folder})
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${standin_root}/${folder} PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
    CXX_STANDARD 20 CXX_VISIBILITY_PRESET default SKIP_BUILD_RPATH ON)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -O2 -g0 -Wall -Wextra -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all -Wl,-z,nodelete -Wl,-z,defs -Wl,-Bsymbolic
                      -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

if(GPU_CUDA_INCLUDE AND GPU_NVRTC AND EXISTS ${GPU_CUDA_INCLUDE}/cuda.h)
  file(GLOB sources CONFIGURE_DEPENDS cuda/*.cpp ptx/*.cpp)
  add_standin(cuda libcuda.so.1 ${sources})
  target_include_directories(standin_cuda SYSTEM PRIVATE ${GPU_CUDA_INCLUDE})
  set_source_files_properties(ptx/float.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)

  get_filename_component(nvrtc_folder ${GPU_NVRTC} DIRECTORY)
  file(GLOB builtins ${nvrtc_folder}/libnvrtc-builtins.so.13*)
  list(GET builtins 0 builtins)
  add_standin(nvrtc libnvrtc.so.13 nvrtc/nvrtc.cpp)
  target_include_directories(standin_nvrtc SYSTEM PRIVATE ${GPU_CUDA_INCLUDE})
  target_compile_definitions(standin_nvrtc PRIVATE REAL_NVRTC="${GPU_NVRTC}"
                             REAL_NVRTC_BUILTINS="${builtins}")
  # As in a toolkit, the built-ins are beside NVRTC, and the headers beside its folder.
  get_filename_component(builtins_name ${builtins} NAME)
  file(MAKE_DIRECTORY ${standin_root}/nvrtc)
  file(CREATE_LINK ${builtins} ${standin_root}/nvrtc/${builtins_name} SYMBOLIC)
  file(CREATE_LINK ${GPU_CUDA_INCLUDE} ${standin_root}/include SYMBOLIC)

  if(GPU_HIP_INCLUDE)
    add_standin(hip libamdhip64.so.5 hip/runtime.cpp hip/images.cpp hip/rtc.cpp)
    target_include_directories(standin_hip SYSTEM PRIVATE ${GPU_CUDA_INCLUDE} ${GPU_HIP_INCLUDE})
    target_compile_definitions(standin_hip PRIVATE __HIP_PLATFORM_AMD__ REAL_HIP="${GPU_HIP}"
                               CUDA_INCLUDE="${GPU_CUDA_INCLUDE}")
    target_link_libraries(standin_hip PRIVATE standin_cuda standin_nvrtc)
  endif()

  add_standin(nccl libnccl.so.2 nccl/nccl.cpp)
  target_include_directories(standin_nccl SYSTEM PRIVATE ${GPU_CUDA_INCLUDE})
  target_include_directories(standin_nccl PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(standin_nccl PRIVATE standin_cuda)

  if(GPU_CUBLAS_INCLUDE)
    add_standin(cublas libcublas.so.13 blas/cublas.cpp)
    target_include_directories(standin_cublas SYSTEM PRIVATE ${GPU_CUDA_INCLUDE})
    target_link_libraries(standin_cublas PRIVATE standin_cuda)
  endif()
  if(GPU_CUBLAS_INCLUDE AND GPU_NUMERICS_INCLUDE AND GPU_LAPACKE)
    foreach(name cufft cusolver)
      add_standin(${name} lib${name}.so.12 numerics/${name}.cpp)
      target_include_directories(standin_${name} SYSTEM PRIVATE ${GPU_CUDA_INCLUDE}
                                 ${GPU_NUMERICS_INCLUDE})
      target_link_libraries(standin_${name} PRIVATE standin_cuda)
    endforeach()
    target_link_libraries(standin_cusolver PRIVATE ${GPU_LAPACKE})
  endif()
  if(GPU_CUBLAS_INCLUDE AND GPU_HIP_INCLUDE)
    add_standin(hipblas libhipblas.so.0 blas/hipblas.cpp)
    target_include_directories(standin_hipblas SYSTEM PRIVATE ${GPU_CUDA_INCLUDE})
    target_link_libraries(standin_hipblas PRIVATE standin_cublas standin_cuda standin_hip)
  endif()
endif()

if(GPU_OPENCL_INCLUDE)
  foreach(name broken relay)
    add_standin(${name} lib${name}.so opencl/${name}.cpp)
    target_include_directories(standin_${name} SYSTEM PRIVATE ${GPU_OPENCL_INCLUDE})
    target_compile_definitions(standin_${name} PRIVATE CL_TARGET_OPENCL_VERSION=300)
    file(GENERATE OUTPUT ${standin_root}/${name}/${name}.icd
         CONTENT "$<TARGET_FILE:standin_${name}>\n")
  endforeach()
endif()

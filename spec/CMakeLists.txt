# Programs and libraries that only the specs use. One whose headers or tools are missing is left
# out, and the specs that need it say so.

# The toolkit: $CUDA_HOME, the usual place, or the part of it that .ci/run puts in .tools/.
set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda ${PROJECT_SOURCE_DIR}/.tools/cuda)
find_path(GPU_CUDA_INCLUDE NAMES nvrtc.h HINTS ${cuda_roots}
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
find_path(GPU_CUBLAS_INCLUDE NAMES cublas_v2.h HINTS ${GPU_CUDA_INCLUDE} NO_DEFAULT_PATH)
find_path(GPU_NVML_INCLUDE NAMES nvml.h HINTS ${cuda_roots} ${PROJECT_SOURCE_DIR}/.tools/nvml
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
find_library(GPU_NVRTC NAMES libnvrtc.so.13 HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
find_library(GPU_HIP NAMES libamdhip64.so.5 NO_CMAKE_ENVIRONMENT_PATH)
find_path(GPU_HIP_INCLUDE NAMES hip/hiprtc.h HINTS ENV CPATH)
find_path(GPU_OPENCL_INCLUDE NAMES CL/cl_icd.h HINTS ENV CPATH)
find_path(GPU_CLBLAST_INCLUDE NAMES clblast_c.h HINTS ENV CPATH)
find_path(GPU_DLPACK_INCLUDE NAMES dlpack/dlpack.h HINTS ${PROJECT_SOURCE_DIR}/.tools/dlpack/include
          ENV CPATH)
find_path(GPU_GL_INCLUDE NAMES EGL/egl.h HINTS ENV CPATH)
find_path(GPU_PNG_INCLUDE NAMES png.h HINTS ENV CPATH)
find_path(GPU_MPI_INCLUDE NAMES mpi.h PATH_SUFFIXES mpich)
find_path(GPU_TURBOJPEG_INCLUDE NAMES turbojpeg.h HINTS ENV CPATH)
find_path(GPU_ZLIB_INCLUDE NAMES zlib.h HINTS ENV CPATH)
find_path(GPU_LAPACK_INCLUDE NAMES lapack.h HINTS ENV CPATH)
find_library(GPU_LAPACKE NAMES lapacke)
find_path(GPU_NUMERICS_INCLUDE NAMES cusolverDn.h
          HINTS ${GPU_CUDA_INCLUDE} ${PROJECT_SOURCE_DIR}/.tools/numerics
          PATH_SUFFIXES targets/x86_64-linux/include targets/sbsa-linux/include NO_DEFAULT_PATH)

include(CheckLanguage)
check_language(CXX)
set(GPU_STANDINS "" CACHE PATH "The stand-in drivers of another build, to use in place of new ones")
if(GPU_STANDINS)
  file(CREATE_LINK ${GPU_STANDINS} ${PROJECT_BINARY_DIR}/standin SYMBOLIC)
elseif(CMAKE_CXX_COMPILER AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  enable_language(CXX)
  add_subdirectory(standin)
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/hosts/CMakeLists.txt)
  add_subdirectory(hosts)
endif()

add_subdirectory(fuzz)

# What was found, for scripts/test and for the specs that compile against the real headers.
set(found "LUA_INCLUDE=${GPU_LUA_INCLUDE_DIR}\n")
foreach(name CUDA_INCLUDE CUBLAS_INCLUDE NVRTC HIP HIP_INCLUDE OPENCL_INCLUDE CLBLAST_INCLUDE
             DLPACK_INCLUDE PNG_INCLUDE NVML_INCLUDE TURBOJPEG_INCLUDE ZLIB_INCLUDE LAPACK_INCLUDE
             NUMERICS_INCLUDE MPI_INCLUDE GL_INCLUDE)
  if(GPU_${name})
    string(APPEND found "${name}=${GPU_${name}}\n")
  endif()
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/found.txt "${found}")

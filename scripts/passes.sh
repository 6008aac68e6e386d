# shellcheck shell=bash
# The drivers that each pass of scripts/test runs on. It sets `build`, `work`, `long` and `sanitize`.
# shellcheck disable=SC2154

has_nvidia_card() { [[ -e /dev/nvidiactl || $(nvidia-smi -L 2>/dev/null) == GPU* ]]; }

# What CMake found: a path, or nothing.
found() { sed -n "s/^$1=//p" "$build/found.txt"; }

# Puts a lua5.4 first on PATH that loads the sanitizer's runtime. LD_PRELOAD would also reach the
# compilers and other tools that specs start.
sanitize_interpreter() {
  local lua runtime=asan loader fixed_addresses=''
  lua=$(command -v lua5.4)
  [[ $sanitize != thread ]] || runtime=tsan
  loader=$(readelf -l "$lua" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
  # GCC 12's runtimes cannot start under the wider address randomization of newer kernels.
  if setarch -R true 2>/dev/null; then fixed_addresses='setarch -R'; fi
  mkdir "$work/bin"
  cat >"$work/bin/lua5.4" <<SCRIPT
#!/bin/sh
exec $fixed_addresses $loader --argv0 "\$0" \\
  --preload "$(cc -print-file-name=lib$runtime.so) libstdc++.so.6" "$lua" "\$@"
SCRIPT
  chmod +x "$work/bin/lua5.4"
  export PATH=$work/bin:$PATH GPU_SANITIZE=$sanitize
  export ASAN_OPTIONS=allocator_may_return_null=1:protect_shadow_gap=0:intercept_tls_get_addr=0
  # Oclgrind deletes an image as if it were a buffer. The module has no C++ for this to check.
  ASAN_OPTIONS+=:new_delete_type_mismatch=0
  export LSAN_OPTIONS="suppressions='$PWD/scripts/leaks.supp':print_suppressions=0"
  # On an AMD processor Mesa's Clover leaks from a plugin that it then unloads, so that no
  # suppression can name it. It has no device here, with its plugins or without.
  export GALLIUM_PIPE_SEARCH_DIR=$work/bin
  export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
  export TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1
}

# Each `offer_PASS` runs once. It prepares the pass, or prints what is missing and fails.
# Each `use_PASS` sets the variables for one process of the pass.

# The machine's OpenCL drivers, with Oclgrind as one more.
offer_machine() {
  local vendors=$work/machine oclgrind
  mkdir "$vendors"
  cp "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd "$vendors" 2>/dev/null || true
  for oclgrind in /usr/lib{,/*}/oclgrind/liboclgrind-rt-icd.so; do
    if [[ -e $oclgrind ]] && ! grep -rqi oclgrind "$vendors"; then
      echo "$oclgrind" >"$vendors/oclgrind.icd"
    fi
  done
  # Containers often get NVIDIA's OpenCL library without the file that names it.
  if has_nvidia_card && ! grep -rq nvidia "$vendors"; then
    echo libnvidia-opencl.so.1 >"$vendors/nvidia.icd"
  fi
}

use_machine() {
  export OCL_ICD_VENDORS=$work/machine OCLGRIND_DATA_RACES=1
}

offer_standin() {
  [[ -d $build/standin/$1 ]] || { echo "g++, CUDA 13 and HIP's headers, for its stand-in" && false; }
}

offer_cuda() { offer_standin cuda; }

use_cuda() {
  local standins=${GPU_STANDINS:-$build/standin}
  export GPU_BACKENDS=cuda LD_LIBRARY_PATH=$standins/cuda:$standins/nvrtc:$LD_LIBRARY_PATH
}

offer_hip() { offer_standin hip; }

use_hip() {
  if has_nvidia_card; then
    LD_LIBRARY_PATH+=:$(dirname "$(found NVRTC)")
  else
    use_cuda
  fi
  # AMD's compiler takes several times as long as the rest of the pass.
  if [[ -n $(found HIP) && -n $long && -z $sanitize ]]; then
    export STANDIN_HIPRTC=${STANDIN_HIPRTC-check}
  fi
  export GPU_BACKENDS=hip LD_LIBRARY_PATH=${GPU_STANDINS:-$build/standin}/hip:$LD_LIBRARY_PATH
}

# Takes the pass, what to install, and the ICD files to look for.
offer_driver() {
  local pass=$1 package=$2 file
  shift 2
  mkdir "$work/$pass"
  for file; do
    [[ ! -e $file ]] || { cp "$file" "$work/$pass" && return; }
  done
  echo "$package" && false
}

offer_rusticl() { offer_driver rusticl "Debian's mesa-opencl-icd" /etc/OpenCL/vendors/rusticl.icd; }

# Mesa 22 enables its CPU device with the first variable, and later releases with the second.
use_rusticl() {
  export GPU_BACKENDS=opencl OCL_ICD_VENDORS=$work/rusticl LP_CL=1 RUSTICL_ENABLE=llvmpipe
}

offer_intel() {
  offer_driver intel "conda-forge's intel-opencl-rt, in .tools/intel" \
    {.tools/intel,"${CONDA_PREFIX:-}"}/etc/OpenCL/vendors/intel-ocl-cpu.icd
}

use_intel() {
  export GPU_BACKENDS=opencl OCL_ICD_VENDORS=$work/intel
}

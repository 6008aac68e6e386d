# Writes OUTPUT, a C file that holds lua/gpu/ and kernels/ from ROOT, and lists the operations
# that lua/gpu/array/ defines. Run with cmake -P.
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/lua/gpu/*.lua ${ROOT}/kernels/*.cl
     ${ROOT}/kernels/*.cuh ${ROOT}/kernels/*.h)
set(arrays "")
set(entries "")
set(operations "")
set(index 0)
foreach(name IN LISTS names)
  file(READ "${ROOT}/${name}" hex HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file${index}[] = {\n${bytes}0};\n")
  string(APPEND entries "{\"${name}\", file${index}, sizeof file${index} - 1},\n")
  if(name MATCHES "^lua/gpu/array/([a-z]+)\\.lua$")
    set(family "gpu.array.${CMAKE_MATCH_1}")
    set(definition "^function (methods|operators|functions|makers|linalg)\\.([a-z_0-9]+).*")
    file(STRINGS "${ROOT}/${name}" lines REGEX "${definition}")
    list(TRANSFORM lines REPLACE "${definition}" "{\"${family}\", \"\\1\", \"\\2\"},\n")
    string(APPEND operations ${lines})
  endif()
  math(EXPR index "${index} + 1")
endforeach()
string(SHA1 id "${VERSION}${arrays}")
file(WRITE ${OUTPUT} "#include \"lua/dispatch/entries.h\"\n#include \"lua/planner/planner.h\"\n${arrays}"
     "const gpu_resource gpu_resources[] = {\n${entries}{NULL, NULL, 0}};\n"
     "const gpu_entry gpu_entries[] = {\n${operations}{NULL, NULL, NULL}};\n"
     "const char gpu_build_id[] = \"${id}\";\n")

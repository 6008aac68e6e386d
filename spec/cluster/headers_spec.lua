local devices = require "spec.support.devices"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

-- The type of an id is the library's own here.
local NCCL = [[
#include "backend/nccl/api.h"
#include "same_call.hpp"
#include <nccl.h>
template <> constexpr bool same_value<ncclUniqueId, ncclUniqueId>() { return true; }
#define FUNCTION(result, name, parameters) CHECK_FUNCTION(result, name, parameters)
GPU_NCCL_FUNCTIONS(FUNCTION, ncclUniqueId)
GPU_NCCL_CONSTANTS(CHECK_CONSTANT)
CHECK_CONSTANT(sizeof(gpu_nccl_id), sizeof(ncclUniqueId))
]]

describe("the declarations #build", function()
  local folder = scratch.folder(before_each, after_each)
  local root = scratch.quote(scratch.root)

  for _, compiler in ipairs { "mpicxx.openmpi", "mpicxx.mpich" } do
    it("of MPI agree with the headers of " .. compiler .. ", and a wrong one is found", function()
      need(select(2, scratch.try("command -v " .. compiler)), compiler)
      local command = ("%s -std=c++17 -Isrc %s/spec/headers/mpi.cpp && ./a.out"):format(
        compiler,
        root
      )
      folder:run(("mkdir src && cp -r %s/src/cluster src && %s"):format(root, command))
      folder:run "sed -i 's/ANY_SOURCE, -1, -2/ANY_SOURCE, -2, -1/' src/cluster/api.h"
      assert.is_false((select(2, folder:try(command))) or false)
    end)
  end

  -- Its package is over 300 MB, so only a machine with a card is expected to have it.
  it("of NCCL agree with its header", function()
    need(devices.is_card(devices.all[1]), "NCCL's header, on a machine with a card", true)
    folder:write("nccl.cpp", NCCL)
    local includes = "-I%s/src -I%s/spec/headers -I${CUDA_HOME:-/usr/local/cuda}/include"
    folder:run("c++ -std=c++17 -fsyntax-only nccl.cpp " .. includes:format(root, root))
  end)
end)

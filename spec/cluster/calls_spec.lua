-- The results of a cluster's calls, over each transport.
local check = require "spec.support.check"
local child = require "spec.support.child"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local launch = require "spec.cluster.launch"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local TYPES = "f16 bf16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 bool c64 c128"
local SCRIPT = scratch.quote(scratch.root .. "/spec/cluster/calls.lua")

describe("a cluster", function()
  local folder = scratch.folder(before_each, after_each)

  local function agrees(kind, size, arguments, setup)
    local output, ok =
      launch.try(folder, kind, size, "lua5.4 " .. SCRIPT .. " " .. arguments, setup)
    assert(ok, output)
    local want = check.list(size, function(rank)
      return ("rank %d of %d agrees"):format(rank, size)
    end)
    assert.same(want, launch.sorted_lines(output))
  end

  local function on_standin(backend)
    local setup, root = child.standin(backend)
    return setup .. "\nexport GPU_NCCL=" .. scratch.quote(root .. "nccl/libnccl.so.2") .. "\n"
  end

  it("is of one rank without a launcher, and loads no MPI", function()
    local maps = [[print(io.open "/proc/self/maps":read "a":find "libmpi")]]
    local output = folder:run(
      ("lua5.4 -e \"arg = { 'none', 'f32' } dofile(%s)\" -e %s"):format(SCRIPT, scratch.quote(maps))
    )
    assert.equal("rank 1 of 1 agrees\nnil\n", output)
  end)

  for _, kind in ipairs(launch.KINDS) do
    for size = 1, 3 do
      it(("of %d gives every rank the results under %s"):format(size, kind), function()
        agrees(kind, size, (size > 1 and "mpi" or "none") .. " f32 u32", "export GPU_NCCL=off")
      end)
    end
  end

  -- The stand-in card compiles these kernels several times as fast as a CPU's driver.
  it("reduces every type through MPI #long", function()
    for _, kind in ipairs(sweep.some(launch.KINDS, 1)) do
      agrees(kind, 3, "mpi " .. TYPES, on_standin "cuda" .. "export GPU_NCCL=off")
    end
  end)

  it("goes through NCCL on CUDA, and through RCCL on HIP #long", function()
    agrees("Open MPI", 3, "nccl f16 f64 i8 u64", on_standin "cuda")
    agrees("MPICH", 2, "rccl f32", on_standin "hip")
  end)

  it("goes through MPI between different backends #long", function()
    agrees("MPICH", 2, "mpi f32", ("if [ $RANK = 1 ]; then %s fi"):format(on_standin "cuda"))
  end)

  it("warns and goes through MPI if NCCL fails on one rank #long", function()
    local setup = on_standin "cuda" .. "[ $RANK = 1 ] || export STANDIN_NCCL_FAIL=1"
    local output = launch.lua(folder, "MPICH", 2, "io.write(c.transport .. '\\n')", setup)
    local reason = "starting NCCL gave status 5: invalid usage"
    local warning = "gpu: warning: the ranks' buffers go through MPI: " .. reason
    assert.same({ warning, "mpi", "mpi" }, launch.sorted_lines(output))
  end)

  it("has the ranks of a machine take its GPUs in turn, unless one was chosen", function()
    local setup = on_standin "cuda"
      .. "export STANDIN_CUDA_DEVICES=2; [ $RANK != 4 ] || export GPU_DEVICE=cuda:0"
    local script = "io.write(c.rank .. ' ' .. gpu.buffer('u8', 1).device.id .. '\\n')"
    local output = launch.lua(folder, "MPICH", 4, script, setup)
    assert.same({ "1 cuda:0", "2 cuda:1", "3 cuda:0", "4 cuda:0" }, launch.sorted_lines(output))
  end)

  describe("on a card #alone", function()
    -- With these, NCCL takes two ranks on one card for ranks on two machines.
    local APART =
      "export GPU_DEVICE=cuda NCCL_HOSTID=host$RANK NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1"

    local function need_card()
      need(devices.is_card(gpu.device()) and gpu.device().backend == "cuda", "an NVIDIA card", true)
    end

    it("goes through the real NCCL", function()
      need_card()
      agrees("Open MPI", 2, "nccl " .. TYPES, APART)
    end)

    it("carries more than 2^31 elements", function()
      need_card()
      local script = [[
        local count = (1 << 31) + 5
        local large = gpu.buffer("u8", count):fill(c.rank)
        large[count] = 7 * c.rank
        c:broadcast(large, 2)
        c:reduce(large:sub(count - 9))
        local wide = c:reduce(gpu.buffer("u8", count):fill(c.rank), "max")
        io.write(("%d %d %d\n"):format(large[count - 10], large[count], wide:min()))]]
      local output =
        launch.lua(folder, "Open MPI", 2, script, "export GPU_DEVICE=cuda GPU_NCCL=off")
      assert.equal("2 28 2\n2 28 2\n", output)
    end)
  end)
end)

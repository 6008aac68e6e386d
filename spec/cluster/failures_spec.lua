-- No mistake and no failure of one rank leaves the others waiting.
local check = require "spec.support.check"
local gpu = require "gpu"
local launch = require "spec.cluster.launch"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

-- Each rank checks the message of each mistake, and that the cluster still works after it.
local DISAGREEMENTS = [[
local rank = c.rank
local function fails(message, f, ...)
  local done, got = pcall(f, c, ...)
  local want = message and "gpu: not allowed: the ranks disagree: " .. message
  assert(done and not want or not done and want and got:sub(-#want) == want, got)
  assert(c:reduce(rank) == 6)
end
local function floats(...) return gpu.buffer("f32", ...) end
fails('rank 1 calls reduce with "sum", and rank 3 calls barrier',
  rank < 3 and function() c:reduce(1) end or c.barrier)
fails('rank 1 calls reduce with "min", and rank 2 calls reduce with "max"',
  c.reduce, 1, rank == 1 and "min" or "max")
fails("rank 1 calls broadcast from rank 1, and rank 2 calls broadcast from rank 2",
  c.broadcast, 1, rank)
fails("rank 1 has f32[1] as x.m[2], and rank 2 has f32[2] as x.m[2]",
  c.reduce, { a = 1, m = { floats(4), floats(rank) } })
fails("rank 1 has f32[1] as x, and rank 3 has i32[1] as x",
  c.reduce, gpu.buffer(rank < 3 and "f32" or "i32", 1))
fails("rank 1 has a number as x.w, and rank 2 has a number as x.v",
  c.reduce, { [rank == 2 and "v" or "w"] = 1 })
fails("rank 1 has nothing more, and rank 3 has a number as x[2]",
  c.reduce, { 1, rank == 3 and 1 or nil })
fails("rank 1 calls gather with rows of f32[1], and rank 2 calls gather with rows of f32[2]",
  c.gather, floats(1, rank))
fails("rank 1 calls exchange with rank 2, sending f32[1] and receiving nothing, and rank 2 calls barrier",
  rank == 1 and function() c:exchange(floats(1), 2) end or c.barrier)
fails("rank 1 calls exchange with rank 2, sending nothing and receiving f32[1], and rank 2 calls "
  .. "exchange with rank 3, sending nothing and receiving f32[1]",
  c.exchange, nil, nil, floats(1), rank % 3 + 1)
local into = floats(rank == 2 and 3 or 2)
fails(({
  "rank 1 sends f32[2] and receives nothing, and rank 2 sends nothing and receives f32[3]",
  "rank 2 sends nothing and receives f32[3], and rank 1 sends f32[2] and receives nothing",
})[rank], c.exchange, floats(2):fill(rank), rank < 3 and rank + 1 or nil, into, rank > 1 and rank - 1 or nil)
assert(into[1] == (rank == 3 and 2 or 0))
io.write "told\n"
]]

local HOST = [[
#include <lauxlib.h>
#include <lualib.h>
#include <mpi.h>

int main(int count, char **arguments) {
  int sum = 1, finalized = 1;
  MPI_Init(&count, &arguments);
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  if (luaL_dostring(L, "local c = require 'gpu'.cluster() return c:reduce(c.rank)"))
    return puts(lua_tostring(L, -1));
  int got = (int)lua_tointeger(L, -1);
  lua_close(L);
  MPI_Finalized(&finalized);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d %d %d\n", got, finalized, sum);
  return MPI_Finalize();
}
]]

-- NCCL refuses ranks that share a card, and each of them would print a warning.
local NO_NCCL = "export GPU_NCCL=off"

describe("a job", function()
  local folder = scratch.folder(before_each, after_each)

  for index, kind in ipairs(launch.KINDS) do
    describe("under " .. kind, function()
      local function ends_badly(script, setup)
        local start = os.time()
        local output, ok = launch.lua(folder, kind, 2, script, setup)
        assert(not ok and os.time() - start < 100, output)
        return output
      end

      it("tells all ranks that disagree, and goes on", function()
        assert.equal("told\ntold\ntold\n", (launch.lua(folder, kind, 3, DISAGREEMENTS, NO_NCCL)))
      end)

      it("ends with the message of a rank that raises, while another is busy", function()
        local script = "assert(c.rank == 1, 'out of luck') while true do end"
        check.contains(ends_badly(script), "out of luck")
      end)

      it("ends when a rank has exited early", function()
        local message = "the ranks disagree: rank 1 calls %s, and rank 2 has ended"
        local script = "if c.rank == 2 then %s end c:%s"
        check.contains(
          ends_badly(script:format("os.exit(0)", "barrier()")),
          message:format "barrier"
        )
        check.contains(
          ends_badly(script:format("return", "exchange(gpu.buffer('u8', 1), 2)")),
          message:format "exchange with rank 2, sending u8[1] and receiving nothing"
        )
      end)

      it("ends when a rank is killed", function()
        local script = "if c.rank == 2 then os.execute 'kill -9 $PPID' end c:barrier()"
        check.contains(ends_badly(script), "Killed")
      end)

      it("refuses the library of the other MPI", function()
        launch.command(launch.KINDS[3 - index])
        local other = kind == "MPICH" and "libmpi.so.40" or "libmpich.so.12"
        local setup = "export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self UCX_TLS=self,sm "
        check.contains(ends_badly("", setup .. "GPU_MPI=" .. other), "makes this one rank 1 of 1")
      end)

      it("leaves MPI to a host that has initialised it #build", function()
        local compiler = kind == "MPICH" and "mpicc.mpich" or "mpicc.openmpi"
        need(select(2, scratch.try("command -v " .. compiler)), "the headers of " .. kind)
        folder:write("host.c", HOST)
        local lua = "$(pkg-config --cflags --libs lua5.4 2>/dev/null || echo -llua5.4)"
        folder:run(compiler .. " -o host host.c " .. lua)
        assert.equal("3 0 2\n3 0 2\n", (launch.try(folder, kind, 2, "./host", NO_NCCL)))
      end)
    end)
  end

  it("names what is missing when its MPI does not load", function()
    local script = "print(select(2, pcall(require 'gpu'.cluster)))"
    local output = folder:lua(script, "export PMI_SIZE=2 GPU_MPI=/absent")
    check.contains(output, "gpu: not supported: GPU_MPI names no library of MPI: /absent")
  end)
end)

describe("a cluster's calls", function()
  local c, floats = gpu.cluster(), gpu.buffer("f32", 2)

  it("refuse wrong arguments by their cause", function()
    local integers = gpu.buffer("i32", 2)
    for message, call in pairs {
      ["write c:reduce(...)"] = { c.reduce, floats },
      ['"sum", "mean", "min" or "max" expected, got prod'] = { c.reduce, c, 1, "prod" },
      ["a table of them expected at x.name, got string"] = { c.reduce, c, { name = "net" } },
      ["a table of them expected, got nil"] = { c.broadcast, c },
      ["x has a boolean as a key"] = { c.reduce, c, { [true] = 1 } },
      ["i32[2] cannot hold a mean"] = { c.reduce, c, integers, "mean" },
      ["read-only"] = { c.reduce, c, floats:expand(2, 2) },
      ["a rank from 1 to 1 expected, got 0"] = { c.broadcast, c, 1, 0 },
      ["a rank from 1 to 1 expected, got string"] = { c.exchange, c, floats, "1" },
      ["must also receive from itself"] = { c.exchange, c, floats, 1 },
      ["the types and the shapes must be equal"] = { c.exchange, c, floats, 1, integers, 1 },
      ["cannot be negative"] = { c.share, c, -1 },
      ["buffer expected"] = { c.gather, c, 1 },
    } do
      check.raises(message, table.unpack(call))
    end
  end)

  it("raise in a recording, and on a buffer that has a derivative", function()
    check.raises("a replay cannot repeat c:reduce", gpu.record, c.reduce, c, floats)
    local slope = gpu.grad(function(x)
      return c:gather(x * 2):sum()
    end)
    check.raises("would lose the derivative", slope, floats)
  end)
end)

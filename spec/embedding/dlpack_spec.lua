local child = require "spec.support.child"
local each = require "spec.embedding.each"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

each("DLPack", function(owner, device)
  local host = require "embedding"
  local types = { cuda = host.kDLCUDA, hip = host.kDLROCM, opencl = host.kDLOpenCL }

  -- The script's argument is the fields of a tensor over the host's memory.
  local function run(script)
    return owner:run(script, {
      data = owner.native.memory,
      device_type = types[device.backend],
      device_id = owner.native.ordinal,
      shape = { 2 },
      release = 1,
    })
  end

  it("takes a tensor with no copy, and deletes it after its last use", function()
    run(function(t)
      t.adopt()
      t.fill(8, 3)
      local fields = { shape = { 3, 1, 2 }, strides = { 2, 99, 1 }, byte_offset = 8 }
      local x = t.host.pushdlpack(t.host.tensor(t.with(t.argument, fields)))
      assert(x.device == t.gpu.device())
      t.same({ { { 3, 3 } }, { { 3, 3 } }, { { 3, 3 } } }, x:totable())
      t.churn(x[3][1])
      t.same({ t.churned(3), 0 }, { t.read(2, 24), t.host.released() })
      x:free()
      t.gpu.sync()
      t.same(1, t.host.released())
    end)
    assert.equal(0, host.released())
  end)

  it("finds the tensor's device, and keeps its type, its rank and its flag", function()
    run(function(t)
      local function push(fields)
        return t.host.pushdlpack(t.host.tensor(t.with(t.argument, fields)))
      end
      local own = t.native.backend == "opencl" and t.adopt { make_default = false }
      t.same(own and own.id or t.native.id, push({}).device.id)
      for name in ("f16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 bf16 c64 c128"):gmatch "%S+" do
        local kinds = { f = "Float", i = "Int", u = "UInt", bf = "Bfloat", c = "Complex" }
        local code, bits = t.host["kDL" .. kinds[name:match "%a+"]], name:match "%d+"
        local x = push { code = code, bits = tonumber(bits), shape = { 2 } }
        local back = t.host.todlpack(x)
        local tensor = t.host.describe(back)
        t.same({ name, code, bits }, { x.type, tensor.code, tensor.bits })
        t.host.delete(back)
      end
      t.same("u8", push({ code = t.host.kDLBool, bits = 8 }).type)
      t.same({ 1, 0 }, { push({ shape = {} }).count, push({ shape = { 0, 3 }, data = 0 }).count })
      local fixed = push { flags = t.host.DLPACK_FLAG_BITMASK_READ_ONLY }
      t.raises("read-only", fixed.fill, fixed, 0)
      local back = t.host.todlpack(fixed)
      t.same(t.host.DLPACK_FLAG_BITMASK_READ_ONLY, t.host.describe(back).flags)
      t.host.delete(back)
    end)
    assert.equal(19, host.released())
  end)

  it("leaves a tensor that it refuses to its owner", function()
    run(function(t)
      local function refused(part, fields)
        local tensor = t.host.tensor(t.with(t.argument, fields))
        t.raises(part, t.host.pushdlpack, tensor)
        t.host.delete(tensor)
        t.same(1, t.host.released())
      end
      refused("no device", { device_id = 99 })
      t.adopt()
      refused("DLPack 1 expected, got 2", { major = 2 })
      refused("not CUDA, ROCm or OpenCL", { device_type = t.host.kDLCPU })
      refused("no element type", { code = t.host.kDLBfloat, bits = 32 })
      refused("no element type", { code = t.host.kDLComplex, bits = 32 })
      refused("no element type", { lanes = 4 })
      refused("overflows", { shape = { 2, 3 }, strides = { 1, math.mininteger } })
      refused("before the start", { strides = { 4 - (1 << 61) } })
      refused("at most 8 dimensions", { shape = { 1, 1, 1, 1, 1, 1, 1, 1, 1 } })
      refused("negative", { shape = { -1 } })
      refused("a multiple of 4 bytes", { byte_offset = 1 })
      t.raises("a tensor expected, got NULL", t.host.pushdlpack, 0)
      t.raises("a pinned buffer cannot be lent", t.host.todlpack, t.gpu.pinned("u8", 1))
      t.raises("buffer expected, got number", t.host.todlpack, 1)
    end)
    assert.equal(0, host.released())
  end)

  it("lends a buffer with no copy, until the deleter is called", function()
    run(function(t)
      local opencl = t.native.backend == "opencl"
      for _, on in ipairs { t.adopt(), not opencl and t.gpu.device(t.native.id) or nil } do
        local x = on:buffer("i32", 3, 2):fill(4)
        on:stream():run(t.churn, x[2])
        local lent = t.host.todlpack(x:sub(2))
        local tensor, handle = t.host.describe(lent), t.host.checkbuffer(x).handle
        t.same({
          major = 1,
          flags = 0,
          data = handle + (opencl and 0 or 8),
          byte_offset = opencl and 8 or 0,
          device_type = t.argument.device_type,
          device_id = t.argument.device_id,
          code = t.host.kDLInt,
          bits = 32,
          lanes = 1,
          shape = { 2, 2 },
          strides = { 2, 1 },
        }, tensor)
        t.same(t.churned(4), t.driver.read(t.native.stream, tensor.data, tensor.byte_offset, 2))
        t.driver.fill(t.native.stream, tensor.data, tensor.byte_offset, 4, 5)
        t.driver.finish(t.native.stream)
        t.same({ { 4, 4 }, { 5, 5 }, { 5, 5 } }, x:totable())
        x:free()
        on:buffer("i32", 3, 2):free()
        on:trim()
        assert(on:usage().used > 0)
        t.same({ 5, 5 }, t.driver.read(t.native.stream, tensor.data, tensor.byte_offset, 2))
        t.host.delete(lent)
        on:trim()
        t.same(0, on:usage().used)
      end
    end)
  end)

  it("carries strides of any sign both ways, which no luagpu_Memory can", function()
    run(function(t)
      t.adopt()
      local function push(fields)
        return t.host.pushdlpack(t.host.tensor(t.with(t.argument, fields)))
      end
      push({ shape = { 6 } }):write { 1, 2, 3, 4, 5, 6 }
      for _, case in ipairs {
        { strides = { 1, 2 }, offset = 0, corner = 6, flags = 0 },
        { strides = { -3, -1 }, offset = 20, corner = 1, flags = 0 },
        {
          strides = { 0, 1 },
          offset = 4,
          corner = 4,
          flags = t.host.DLPACK_FLAG_BITMASK_READ_ONLY,
        },
      } do
        local view = push { shape = { 2, 3 }, strides = case.strides, byte_offset = case.offset }
        local lent = t.host.todlpack(view)
        local tensor = t.host.describe(lent)
        t.same({ case.strides, case.flags }, { tensor.strides, tensor.flags })
        t.same(t.argument.data + case.offset, tensor.data + tensor.byte_offset)
        local corner = tensor.byte_offset + 4 * (tensor.strides[1] + 2 * tensor.strides[2])
        t.same({ case.corner }, t.driver.read(t.native.stream, tensor.data, corner, 1))
        t.host.delete(lent)
        t.raises("clone", t.host.checkbuffer, view)
        t.raises("clone", t.host.acquire, view, t.native.other_stream)
        t.raises("clone", t.host.release, view, t.native.other_stream)
        t.raises("clone", t.gpu.kernel "kernel void f(global const int *x) {}", 1, view)
      end
    end)
    assert.equal(4, host.released())
  end)

  it("lends bool as DLPack's bool", function()
    run(function(t)
      t.adopt()
      local lent = t.host.todlpack(t.gpu.buffer("bool", 2))
      local tensor = t.host.describe(lent)
      t.same({ t.host.kDLBool, 8 }, { tensor.code, tensor.bits })
      t.host.delete(lent)
    end)
  end)

  it("takes back its own tensor, in order with the buffer", function()
    run(function(t)
      t.gpu.configure { device = t.native.id }
      local x = t.gpu.buffer("i32", { 1, 1 })
      local again = t.host.pushdlpack(t.host.todlpack(x))
      t.gpu.stream():run(t.churn, x)
      t.same(t.churned(1), again:totable())
    end)
  end)

  it("lends memory that outlasts the state #threads", function()
    local lent = run(function(t)
      t.adopt()
      local own = t.gpu.buffer("i32", { 6, 7 })
      return {
        t.host.todlpack(own),
        t.host.todlpack(own),
        t.host.todlpack(t.share { 2, release = 1 }),
      }
    end)
    host.delete(lent[1])
    assert.same({ 6, 7 }, owner.driver.read(owner.native.stream, host.describe(lent[2]).data, 0, 2))
    host.delete(lent[2])
    assert.equal(0, host.released())
    host.delete(lent[3])
    assert.equal(1, host.released())
  end)
end)

describe("a host that shares and lends", function()
  local folder = scratch.folder(before_each, after_each)

  local SCRIPT = [[
    local owner = require("spec.embedding.hosted").new(gpu.device()):open(true)
    local lent = owner:run(function(t)
      t.adopt()
      local shared, own = t.share { 2, release = 1 }, t.gpu.buffer("i32", 2)
      t.gpu.stream():run(t.churn, own)
      t.host.acquire(own, t.native.other_stream)
      t.host.release(own, t.native.other_stream)
      t.gpu.record(t.churn, shared:write(own))()
      t.host.delete(t.host.todlpack(t.gpu.device(t.native.id):buffer("i32", shared)))
      t.host.acquire(own:clone(), t.native.other_stream)
      return t.host.todlpack(own)
    end)
    require("embedding").delete(lent)
    owner:close()]]

  for backend, variable in pairs { cuda = "CUDA", hip = "CUDA", opencl = "OPENCL" } do
    it("leaves nothing behind on " .. backend, function()
      need(package.searchpath("embedding", package.cpath), "dlpack.h")
      local setup = ("ln -s %s/spec . && export STANDIN_%s_REPORT=report"):format(
        scratch.quote(scratch.root),
        variable
      )
      child.run(folder, SCRIPT, child.standin(backend) .. setup)
      local live = dofile(folder:path "report").live
      assert.equal(1, live.contexts) -- the listed device's belongs to the process
      for kind, count in pairs(live) do
        assert(count == 0 or kind == "contexts", kind)
      end
    end)
  end
end)

-- Runs the compiler's stages in this Lua state, with the debug library in place of gpu.native.
local gpu = require "gpu"
local verify = require "spec.compiler.verify"

local stages = {}

local function address(value)
  return tonumber(("%p"):format(value):gsub("^0x", ""), 16)
end

-- Stands for a buffer of a type and a rank, dense or strided.
function stages.buffer(type, rank, strided)
  return { is_buffer = true, type = type, rank = rank or 1, strided = strided }
end

stages.device = { context = 1, id = "test:0", name = "test", f64 = true, atomics64 = true }

local function describe(value)
  if type(value) == "function" then
    local kind = debug.getinfo(value, "S").what == "C" and "builtin" or "function"
    return { kind = kind, handle = value, address = address(value) }
  elseif type(value) ~= "table" then
    return value
  end
  local object = { kind = value.is_buffer and "buffer" or "table", handle = value }
  object.address, object.length, object.device = address(value), rawlen(value), stages.device
  object.metatable = getmetatable(value) and address(getmetatable(value))
  object.type, object.rank = value.is_buffer and value.type, value.is_buffer and value.rank
  object.strided = value.is_buffer and value.strided
  return object
end

function stages.script(values)
  local script = { address = address, intrinsics = {} }
  for _, group in ipairs { "group", "atomic" } do
    for name, builtin in pairs(gpu[group]) do
      script.intrinsics[("gpu.%s.%s"):format(group, name)] = address(builtin)
    end
  end
  function script.argument(index)
    return describe(values[index + 1])
  end
  function script.field(object, key)
    return describe(rawget(object.handle, key))
  end
  function script.keys(object)
    local keys = {}
    for key in next, object.handle do
      keys[#keys + 1] = key
    end
    return keys
  end
  function script.survey(object)
    local words = {}
    for key in next, object.handle do
      local is_listed = math.type(key) and key >= 1 and key <= object.length
      words[#words + 1] = not is_listed and (math.type(key) and "gaps" or "names") or nil
    end
    return table.concat(words, " ")
  end
  function script.metatable(object)
    return describe(getmetatable(object.handle))
  end
  function script.upvalue(object, index)
    local _, value = debug.getupvalue(object.handle, index)
    return describe(value), debug.upvalueid(object.handle, index)
  end
  function script.dump(object)
    return string.dump(object.handle)
  end
  return script
end

function stages.resource(name)
  local file <close> = assert(io.open("kernels/" .. name, "rb"))
  return file:read "a"
end

-- `request` holds the function and its arguments as its list, and any fields that are not usual.
local function run(stage, request, ...)
  local usual =
    { name = "test", checked = true, dimensions = 1, doubted = {}, home = stages.device }
  usual.count = #request - 1
  local done, result =
    pcall(stage, stages.script(request), setmetatable(request, { __index = usual }), ...)
  return done and result or error(result.message or result.misuse or result, 0)
end

function stages.infer(request)
  local graph = run(require("gpu.compiler").infer, request)
  verify(graph)
  return graph
end

function stages.simplify(request)
  local graph = stages.infer(request)
  require("gpu.compiler.passes.simplify").run(graph, request.doubted or nil)
  verify(graph)
  return graph
end

function stages.compile(request)
  return run(require("gpu.compiler").compile, request, stages.resource)
end

-- The graph's values that have a field with a value, phis included.
function stages.find(graph, key, wanted)
  local found = {}
  for _, block in ipairs(graph.blocks) do
    for _, list in ipairs { block.phis, block } do
      for _, value in ipairs(list) do
        found[#found + 1] = value[key] == wanted and value or nil
      end
    end
  end
  return found
end

return stages

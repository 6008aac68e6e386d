-- `gpu.math`, `gpu.complex` and the methods of complex numbers in a kernel. The operations of the
-- same names on buffers apply these too.

local Graph = require "gpu.compiler.ir.graph"
local complex = require "gpu.compiler.infer.complex"
local numbers = require "gpu.compiler.infer.numbers"

---@type table<string, gpu.compiler.Builtin>
local elementary = {}

---@class gpu.compiler.Elementary
---@field least? integer count of its arguments; 1 by default
---@field most? integer
---@field real gpu.compiler.Builtin
---@field complex? gpu.compiler.Builtin for a first argument that is complex

---@param name string
---@param entry gpu.compiler.Elementary
local function define(name, entry)
  local least = entry.least or 1
  elementary[name] = function(graph, ...)
    local given, values = { ... }, {}
    for index = 1, math.max(#given, least) do
      local value = graph:present(given[index] or Graph.NIL, "compute with")
      local allowed = numbers.is_number(value) or entry.complex and value.kind == "complex"
      if value.kind ~= "nil" or index <= least then
        if index > (entry.most or least) then
          graph:refuse("bad argument #%d to '%s' (nothing expected)", index, name)
        elseif not allowed then
          local format = "bad argument #%d to '%s' (number expected, got %s)"
          graph:refuse(format, index, name, Graph.type_of(value))
        end
        values[index] = value
      end
    end
    return (values[1].kind == "complex" and entry.complex or entry.real)(
      graph,
      table.unpack(values)
    )
  end
end

---@param callee string a function of OpenCL C, or of kernels/lua/
---@return gpu.compiler.Builtin
local function applying(callee)
  return function(graph, ...)
    return numbers.apply(graph, callee, ...)
  end
end

local PLAIN = "rsqrt expm1 log1p log2 log10 sin cos tan asin acos sinh cosh tanh erf"
for name in PLAIN:gmatch("%S+") do
  define("gpu.math." .. name, { real = applying(name) })
end
define("gpu.math.sigmoid", { real = applying("gpu_sigmoid") })
define("gpu.math.hypot", { least = 2, real = applying("hypot") })

for _, name in ipairs({ "exp", "log", "sqrt" }) do
  define("gpu.math." .. name, {
    real = applying(name),
    complex = function(graph, z)
      return complex.apply(graph, name, z[1], z[2])
    end,
  })
end

define("gpu.math.atan", {
  most = 2,
  real = function(graph, y, x)
    return numbers.apply(graph, x and "atan2" or "atan", table.unpack({ y, x }))
  end,
})

for name, callee in pairs({ floor = "floor", ceil = "ceil", round = "rint" }) do
  define("gpu.math." .. name, {
    real = function(graph, x)
      return x.kind == "integer" and x or numbers.apply(graph, callee, x)
    end,
  })
end

define("gpu.math.abs", {
  real = function(graph, x)
    return x.kind == "float" and numbers.apply(graph, "fabs", x) or graph:add("abs", "integer", x)
  end,
  complex = function(graph, z)
    return numbers.apply(graph, "hypot", z[1], z[2])
  end,
})

---@param graph gpu.compiler.Graph
---@param name "min"|"max"
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return gpu.compiler.Value
local function extreme(graph, name, a, b)
  return a.kind == "integer" and b.kind == "integer" and graph:add(name, "integer", a, b)
    or numbers.apply(graph, name == "min" and "gpu_minimum" or "gpu_maximum", a, b)
end

for _, name in ipairs({ "min", "max" }) do
  define("gpu.math." .. name, {
    least = 2,
    real = function(graph, a, b)
      return extreme(graph, name, a, b)
    end,
  })
end

---@type gpu.compiler.Builtin
local function clamp(graph, x, low, high)
  return extreme(graph, "min", extreme(graph, "max", x, low), high)
end

define("gpu.math.clamp", { least = 3, real = clamp })

define("gpu.math.sign", {
  real = function(graph, x)
    return x.kind == "float" and numbers.apply(graph, "gpu_sign", x)
      or clamp(graph, x, graph:constant(-1), graph:constant(1))
  end,
})

---What each test finds of an integer, and of a float's magnitude.
---@type table<string, {integer: boolean, float: gpu.compiler.Builtin}>
local TESTS = {
  isnan = {
    integer = false,
    float = function(graph, size)
      return graph:negate(numbers.compare(graph, "eq", size, size))
    end,
  },
  isinf = {
    integer = false,
    float = function(graph, size)
      return numbers.compare(graph, "eq", size, graph:constant(math.huge))
    end,
  },
  isfinite = {
    integer = true,
    float = function(graph, size)
      return numbers.compare(graph, "lt", size, graph:constant(math.huge))
    end,
  },
}

for name, test in pairs(TESTS) do
  local function real(graph, x)
    return x.kind == "integer" and graph:constant(test.integer)
      or test.float(graph, numbers.apply(graph, "fabs", x))
  end
  define("gpu.math." .. name, {
    real = real,
    complex = function(graph, z)
      local re, im = real(graph, z[1]), real(graph, z[2])
      return name == "isfinite" and graph:both(re, im) or graph:select(re, re, im)
    end,
  })
end

define("gpu.complex", {
  least = 2,
  real = function(graph, re, im)
    return complex.new(numbers.to_float(graph, re), numbers.to_float(graph, im))
  end,
})

---@param name string
---@param method gpu.compiler.Builtin
local function define_method(name, method)
  define("complex:" .. name, {
    complex = method,
    real = function(graph)
      graph:refuse("bad argument #1 to '%s' (complex expected, got number)", name)
    end,
  })
end

define_method("conj", function(graph, z)
  return complex.new(z[1], numbers.unary(graph, "unm", z[2]))
end)

define_method("angle", function(graph, z)
  return numbers.apply(graph, "atan2", z[2], z[1])
end)

return elementary

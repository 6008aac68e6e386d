-- Turns the function of a `map` into its derivative by one operand. Beside each float that depends
-- on the operand goes its own derivative, through the same branches and loops.

local numbers = require "gpu.compiler.infer.numbers"

---A call of a function of OpenCL C or an operator, as { name, operands... }; or a value.
---@alias gpu.compiler.Formula table|number

---@param x gpu.compiler.Formula
---@return gpu.compiler.Formula
local function inverse(x)
  return { "div", 1, x }
end

---@param x gpu.compiler.Formula
---@return gpu.compiler.Formula
local function arcsine(x)
  return { "rsqrt", { "mul", { "sub", 1, x }, { "add", 1, x } } }
end

---For each operation, the derivative of its result `y` by each of its operands.
---@type table<string, fun(y: gpu.compiler.Value, a: any, b: any): ...>
-- stylua: ignore
local PARTIALS = {
  add = function() return 1, 1 end,
  sub = function() return 1, -1 end,
  negate = function() return -1 end,
  mul = function(_, a, b) return b, a end,
  div = function(y, _, b) return inverse(b), { "div", { "mul", -1, y }, b } end,
  max = function(_, a, b) return { "gpu_share", a, b }, { "gpu_share", b, a } end,
  min = function(_, a, b) return { "gpu_share", b, a }, { "gpu_share", a, b } end,
  fabs = function(_, a) return { "gpu_sign", a } end,
  sqrt = function(y) return { "div", 0.5, y } end,
  rsqrt = function(y, a) return { "div", { "mul", -0.5, y }, a } end,
  exp = function(y) return y end,
  expm1 = function(_, a) return { "exp", a } end,
  log = function(_, a) return inverse(a) end,
  log1p = function(_, a) return inverse({ "add", 1, a }) end,
  log2 = function(_, a) return { "div", 1 / math.log(2), a } end,
  log10 = function(_, a) return { "div", 1 / math.log(10), a } end,
  sin = function(_, a) return { "cos", a } end,
  cos = function(_, a) return { "mul", -1, { "sin", a } } end,
  tan = function(y) return { "add", 1, { "mul", y, y } } end,
  asin = function(_, a) return arcsine(a) end,
  acos = function(_, a) return { "mul", -1, arcsine(a) } end,
  atan = function(_, a) return inverse({ "add", 1, { "mul", a, a } }) end,
  sinh = function(_, a) return { "cosh", a } end,
  cosh = function(_, a) return { "sinh", a } end,
  tanh = function(y) return { "sub", 1, { "mul", y, y } } end,
  gpu_sigmoid = function(y) return { "mul", y, { "sub", 1, y } } end,
  erf = function(_, a)
    return { "mul", 2 / math.sqrt(math.pi), { "exp", { "mul", -1, { "mul", a, a } } } }
  end,
  pow = function(y, a, b)
    return { "gpu_chain", b, { "pow", a, { "sub", b, 1 } } }, { "gpu_chain", y, { "log", a } }
  end,
  hypot = function(y, a, b)
    return { "gpu_chain", a, inverse(y) }, { "gpu_chain", b, inverse(y) }
  end,
  atan2 = function(_, a, b)
    local scale = inverse({ "add", { "mul", a, a }, { "mul", b, b } })
    return { "gpu_chain", b, scale }, { "gpu_chain", { "mul", -1, a }, scale }
  end,
  fmod = function(y, a, b) return 1, { "rint", { "div", { "sub", y, a }, b } } end,
}
PARTIALS.gpu_chain, PARTIALS.gpu_float_modulo = PARTIALS.mul, PARTIALS.fmod
PARTIALS.gpu_maximum, PARTIALS.gpu_minimum = PARTIALS.max, PARTIALS.min

local STEPS = { floor = 1, ceil = 1, rint = 1, trunc = 1, gpu_sign = 1, gpu_share = 1 }
local OPERATORS = { add = true, sub = true, mul = true, div = true }

---@param graph gpu.compiler.Graph
---@param formula gpu.compiler.Formula
---@return gpu.compiler.Value
local function build(graph, formula)
  if type(formula) == "number" then
    return graph:constant(formula + 0.0)
  elseif formula.kind then
    return formula
  end
  local name, operands = formula[1], {}
  for index = 2, #formula do
    operands[index - 1] = build(graph, formula[index])
  end
  return OPERATORS[name] and graph:add(name, "float", table.unpack(operands))
    or numbers.apply(graph, name, table.unpack(operands))
end

---@param graph gpu.compiler.Graph
---@param operand gpu.compiler.Value
---@return table<gpu.compiler.Value, true> floats that vary smoothly with the operand
local function find_dependents(graph, operand)
  local users, found, stack = {}, { [operand] = true }, { operand }
  for _, block in ipairs(graph.blocks) do
    for _, list in ipairs({ block.phis, block }) do
      for _, value in ipairs(list) do
        local smooth = value.kind == "float" and not STEPS[value.callee]
          or value.op == "sample" and value[1].texture.linear
        for _, used in ipairs(smooth and value or {}) do
          users[used] = users[used] or {}
          table.insert(users[used], value)
        end
      end
    end
  end
  while stack[1] do
    for _, user in ipairs(users[table.remove(stack)] or {}) do
      stack[#stack + 1], found[user] = not found[user] and user or nil, true
    end
  end
  return found
end

---Along one coordinate, a blend rises by the difference of its two sides.
---@param graph gpu.compiler.Graph
---@param channel gpu.compiler.Value
---@param derivatives table<gpu.compiler.Value, gpu.compiler.Value>
---@return gpu.compiler.Value
local function derive_channel(graph, channel, derivatives)
  local sample, sum = channel[1], graph:constant(0.0)
  local function side(index, coordinate)
    local moved = build(graph, coordinate)
    local texel = graph:add("sample", "texel", table.unpack(sample))
    local value = graph:add("channel", "float", texel)
    texel[index], value.position, value.element = moved, channel.position, channel.element
    return value
  end
  for index = 2, #sample // 2 + 1 do
    local inner = derivatives[sample[index]]
    if inner then
      local below = build(graph, { "floor", sample[index] })
      local rise = { "sub", side(index, { "add", below, 1 }), side(index, below) }
      sum = build(graph, { "add", sum, { "gpu_chain", inner, rise } })
    end
  end
  return sum
end

---@param graph gpu.compiler.Graph
---@param value gpu.compiler.Value
---@param derivatives table<gpu.compiler.Value, gpu.compiler.Value> of the values before it
---@return gpu.compiler.Value
local function derive(graph, value, derivatives)
  local zero, one = graph:constant(0.0), graph:constant(1.0)
  if value.op == "select" then
    return graph:select(value[1], derivatives[value[2]] or zero, derivatives[value[3]] or zero)
  elseif value.op == "channel" then
    return derive_channel(graph, value, derivatives)
  end
  local find = PARTIALS[value.callee or value.op]
    or graph:refuse("complex numbers have no derivative; give map the buffer's detach()")
  local sum
  for index, partial in ipairs({ find(value, table.unpack(value)) }) do
    local inner = derivatives[value[index]]
    if inner then
      local term = partial == 1 and inner
        or build(graph, inner == one and partial or { "gpu_chain", inner, partial })
      sum = sum and graph:add("add", "float", sum, term) or term
    end
  end
  return sum
end

---@param graph gpu.compiler.Graph
---@param operand gpu.compiler.Value
return function(graph, operand)
  local dependent, zero, place = find_dependents(graph, operand), graph:constant(0.0), graph.place
  local derivatives, phis = { [operand] = graph:constant(1.0) }, {}
  for _, block in ipairs(graph.blocks) do
    for index = 1, #block.phis do
      local phi = block.phis[index]
      if dependent[phi] then
        phis[#phis + 1], derivatives[phi] = phi, { op = "phi", kind = "float", block = block }
        table.insert(block.phis, derivatives[phi])
      end
    end
    local values = table.move(block, 1, #block, 1, {})
    table.move({}, 1, #values, 1, block)
    graph.block = block
    for _, value in ipairs(values) do
      graph.place, graph.facts = value.place, value.facts
      block[#block + 1] = value.op ~= "print" and value or nil -- the function itself has printed
      if value.op == "store" or value.op == "atomic" then
        graph:refuse("a function that writes has no derivative; give map the buffer's detach()")
      elseif value.op == "result" then
        value[1] = derivatives[value[1]] or zero
      elseif dependent[value] and value ~= operand and value.op ~= "sample" then
        derivatives[value] = derive(graph, value, derivatives)
      end
    end
  end
  for _, phi in ipairs(phis) do
    for index, source in ipairs(phi) do
      derivatives[phi][index] = derivatives[source] or zero
    end
  end
  graph.place = place
end

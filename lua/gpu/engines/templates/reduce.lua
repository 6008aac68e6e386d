-- Fills in kernels/engines/reduce.cl. Each expression of a reduction becomes a scalar function.

local source = require "gpu.engines.source"

local joined = source.joined

---@param format string with one `%d`
---@param count integer
---@param separator? string
---@return string
local function numbered(format, count, separator)
  local parts = {}
  for n = 1, count do
    parts[n] = format:format(n)
  end
  return table.concat(parts, separator or ", ")
end

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local reduction = description.reduction --[[@as gpu.array.Reduction]]
  local defines, functions = source.typed(description), {}
  local types, count, own = reduction.types, #reduction.fields, table.concat(reduction.fields, ", ")
  local function define(name, parameters, operands, result, expression, prefix)
    local text = ("function(%s) %s return %s end"):format(parameters, prefix or "", expression)
    functions[#functions + 1] = { name = name, source = text, operands = operands, result = result }
  end
  local function operand(index, text)
    local element = description.operands[index] --[[@as string]]
    return source.operand(element, reduction.taken, text)
  end
  local fields, first =
    {}, { reduction.taken, reduction.taken, types[2] == "i32" and "i32" or "i64" }
  local both = own .. ", " .. own:gsub("%w+", "%02")
  for n, element in ipairs(types) do
    fields[n] = ("%s field%d;"):format(source.stored(element), n)
    define("start" .. n, "", {}, element, reduction.start[n])
    define(
      "join" .. n,
      both,
      joined(types, types),
      element,
      reduction.join[n],
      reduction.before_join
    )
    if not description.later then
      define("first" .. n, "x, y, i", first, element, reduction.first[n])
    end
  end
  local of_a, of_b = numbered("a.field%d", count), numbered("b.field%d", count)
  defines.FIELDS, defines.START =
    table.concat(fields, " "), "{" .. numbered("start%d()", count) .. "}"
  defines["MERGED(a, b)"] = "{" .. numbered(("join%%d(%s, %s)"):format(of_a, of_b), count) .. "}"
  if not description.later then
    local x = operand(1, "x")
    local call = ("first%%d(%s, %s, (i) + 1)"):format(
      x,
      description.operands[2] and operand(2, "y") or x
    )
    defines["FIRST(x, y, i)"] = "{" .. numbered(call, count) .. "}"
  end
  if reduction.spread then
    local operands = joined({ reduction.taken }, types)
    define("spread", "x, " .. own, operands, description.result, reduction.spread)
    defines["SPREAD(x, a)"] = ("spread(%s, %s)"):format(operand(1, "x"), of_a)
  elseif not description.parts then
    local operands = joined(types, { "i64", reduction.number or "i64" })
    define("finish", own .. ", n, number", operands, description.result, reduction.finish or own)
    local number = source.number(reduction.number or "i64", "word")
    defines["FINISH(a, n, word)"] = ("finish(%s, n, %s)"):format(of_a, number)
  end
  source.walk(defines, "ACROSS", description.across, description.walked)
  source.walk(defines, "ALONG", description.along, description.walked)
  defines.OPERANDS, defines.BATCH = description.walked, count == 1 and 16 or 8
  defines.ADJACENT, defines.B_STEP = description.adjacent ~= false, description.adjacent or 0
  if description.screens then
    define("displaces", "new, old", { types[1], types[1] }, "bool", reduction.displaces)
    defines.SCREENS, defines.BATCH = true, 16
  end
  defines.PARTS, defines.LONG = description.parts, description.long
  defines.COLUMNS, defines.LATER = description.columns, description.later
  defines.COMPENSATED, defines.SPREADS =
    reduction.adds and defines.FLOAT or false, reduction.spread ~= nil
  return {
    files = { "engines/layout.cl", "engines/reduce.cl" },
    defines = defines,
    functions = functions,
  }
end

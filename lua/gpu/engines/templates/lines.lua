-- Fills in kernels/engines/fused/lines.cl. A value's round is how many passes over the line must
-- come before it. The fields of reduction `n` are the variables `total<n>_1` and so on.

local Fused = require "gpu.engines.fused"
local source = require "gpu.engines.source"

---@param name string
---@param index integer of a reduction
---@param reduction gpu.array.Reduction
---@param suffix? string
---@return string[] variables for its fields
local function fields(name, index, reduction, suffix)
  local list = {}
  for field = 1, #reduction.fields do
    list[field] = ("%s%d_%d%s"):format(name, index, field, suffix or "")
  end
  return list
end

---@param ... string[]
---@return string[]
local function joined(...)
  local all = {}
  for _, list in ipairs({ ... }) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param format string that takes a field's type, its variable and its expression
---@param reduction gpu.array.Reduction
---@param variables string[]
---@param expression fun(field: integer): string
---@return string statements
local function each_field(format, reduction, variables, expression)
  local lines = {}
  for field, element in ipairs(reduction.types) do
    local parts = { T = source.stored(element), V = variables[field], E = expression(field) }
    lines[field] = format:gsub("%$(%u)", parts)
  end
  return table.concat(lines, " ")
end

---The statements of one reduction, for each hole of a pass.
---@param fused gpu.engines.Fused
---@param index integer
---@return table<string, string>
local function write_reduction(fused, index)
  local value = fused.values[index]
  local reduction = value.reduction --[[@as gpu.array.Reduction]]
  local types, own = reduction.types, table.concat(reduction.fields, ", ")
  local total, batch, one =
    fields("total", index, reduction),
    fields("batch", index, reduction),
    fields("one", index, reduction)
  local function call(parameters, operands, field, body, arguments)
    return fused:call(
      ("function(%s) %s end"):format(parameters, body),
      operands,
      types[field],
      arguments
    )
  end
  local function start(field)
    return call("", {}, field, "return " .. reduction.start[field], {})
  end
  local function first(field)
    local taken, x, y =
      reduction.taken,
      fused:taken(value[1], reduction.taken),
      fused:taken(value[2], reduction.taken)
    local operands = { taken, taken, types[2] == "i32" and "i32" or "i64" }
    return call("x, y, i", operands, field, "return " .. reduction.first[field], { x, y, "i + 1" })
  end
  local function join(into, other)
    local both = fields("both", index, reduction)
    return "{ "
      .. each_field("const $T $V = $E;", reduction, both, function(field)
        local body = (reduction.before_join or "") .. " return " .. reduction.join[field]
        return call(
          own .. ", " .. own:gsub("%w+", "%02"),
          joined(types, types),
          field,
          body,
          joined(into, other)
        )
      end)
      .. each_field(" $V = $E;", reduction, into, function(field)
        return both[field]
      end)
      .. " }"
  end
  local function shared(place)
    local variables = fields("shared", index, reduction, place)
    return function(field)
      return variables[field]
    end
  end
  local adds = reduction.adds and (types[1] == "f32" or types[1] == "f64")
  return {
    SHARED = each_field("local $T $E;", reduction, total, shared("[GROUP]")),
    BEFORE = each_field("$T $V = $E;", reduction, total, start)
      .. (adds and ("%s lost%d = 0;"):format(source.stored(types[1]), index) or ""),
    BEGIN_BATCH = each_field("$T $V = $E;", reduction, batch, start),
    EACH = each_field("const $T $V = $E;", reduction, one, first) .. join(batch, one),
    END_BATCH = adds
        and ("ADD(%s, %s, %s, lost%d)"):format(source.stored(types[1]), total[1], batch[1], index)
      or join(total, batch),
    OFFER = each_field("$E = $V;", reduction, total, shared("[item]")),
    TAKE = join(total, fields("shared", index, reduction, "[item + reach * apart]")),
    LEARN = each_field("$V = $E;", reduction, total, shared("[item - slot * apart]")),
    PART = each_field("((global $T *)partials)[$E] = $V;", reduction, total, function(field)
      return ("PART_PLACE * %d + %d"):format(#types, field - 1)
    end),
  }
end

---@param fused gpu.engines.Fused
---@param value gpu.array.Value that uses the result of a reduction
---@return string expression
local function spell_result(fused, value)
  local reduction = fused.values[value[1]].reduction --[[@as gpu.array.Reduction]]
  local own, total = table.concat(reduction.fields, ", "), fields("total", value[1], reduction)
  if value.op == "spread" then
    local text = ("function(%s, x) return %s end"):format(own, reduction.spread)
    local x = fused:taken(value[2], reduction.taken)
    return fused:call(
      text,
      joined(reduction.types, { reduction.taken }),
      value.element,
      joined(total, { x })
    )
  end
  local text = ("function(%s, n, number) return %s end"):format(own, reduction.finish or own)
  local operands = joined(reduction.types, { "i64", reduction.number or "i64" })
  return fused:call(
    text,
    operands,
    value.element,
    joined(total, { "(long)length", "v" .. value[2] })
  )
end

---@param fused gpu.engines.Fused
---@param roots integer[]
---@return table<integer, true> values that vary along the line, and that those need
local function find_needed(fused, roots)
  local needed = {}
  while roots[1] do
    local index = table.remove(roots)
    if fused.varies[index] and not needed[index] then
      needed[index] = true
      table.move(fused.values[index], 1, #fused.values[index], #roots + 1, roots)
    end
  end
  return needed
end

local HOLES = { "BEFORE", "BEGIN_BATCH", "EACH", "END_BATCH", "OFFER", "TAKE", "LEARN" }

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local fused, steps = Fused.new(description), description.steps
  local defines, values, rounds, passes, loaded = fused.defines, fused.values, {}, 0, {}
  function fused.spell(self, value)
    return (value.op == "finish" or value.op == "spread") and spell_result(self, value)
      or Fused.spell(self, value)
  end
  for index, value in ipairs(values) do
    rounds[index] = 0
    for _, taken in ipairs(value) do
      rounds[index] = math.max(rounds[index], rounds[taken])
    end
    rounds[index] = rounds[index] + (value.op == "reduce" and 1 or 0)
    passes, loaded[value.op == "load" and value.place or 0] = math.max(passes, rounds[index]), true
  end
  local along, stores, last = {}, {}, {}
  for _, store in ipairs(description.stores) do
    if steps[store.place] == 0 then
      table.insert(last, ("ONCE(%d) = v%d;"):format(store.place, store.value))
    else
      table.insert(stores, ("PUT(%d) = v%d;"):format(store.place, store.value))
      along[#along + 1], passes = store.value, math.max(passes, rounds[store.value] + 1)
    end
  end
  local function of_line(round)
    return fused:define(function(index)
      return not fused.varies[index] and rounds[index] == round
    end)
  end
  local body, shared = { of_line(0) }, {}
  for pass = 1, passes do
    local holes, roots = {}, pass == passes and along or {}
    for index, value in ipairs(values) do
      if value.op == "reduce" and rounds[index] == pass then
        local written = write_reduction(fused, index)
        for _, hole in ipairs(HOLES) do
          holes[hole] = (holes[hole] or "") .. written[hole]
        end
        shared[#shared + 1], roots[#roots + 1], roots[#roots + 2] =
          written.SHARED, value[1], value[2]
        last = description.parts and { written.PART } or last
      end
    end
    local needed = find_needed(fused, roots)
    holes.EACH = fused:define(function(index)
      return needed[index]
    end) .. (holes.EACH or "") .. (pass == passes and table.concat(stores, " ") or "")
    for _, hole in ipairs(HOLES) do
      defines[hole .. "_" .. pass] = holes[hole] or ""
    end
    local share = holes.OFFER and ("SHARE(%d) "):format(pass) or ""
    body[#body + 1] = ("PASS(%d) %s%s"):format(
      pass,
      share,
      description.parts and "" or of_line(pass)
    )
  end
  local parameters, declarations, assignments = fused:parameters(description, "given_")
  defines.PARAMETERS, defines.OPERANDS = table.concat(parameters, ", "), #steps
  defines.OPEN = table.concat(declarations, " ") .. table.concat(assignments, " ")
  defines.BODY, defines.LAST = table.concat(body, " "), table.concat(last, " ")
  defines.SHARED, defines.BATCH = table.concat(shared, " "), description.batch
  defines.HELD, defines.COLUMNS = description.held, description.columns
  defines["ALL(X)"] = Fused.list(description, function()
    return true
  end)
  defines["LOADED(X)"] = Fused.list(description, function(place)
    return loaded[place] and steps[place] ~= 0
  end)
  for place, step in ipairs(steps) do
    defines["PLACE_" .. place] = step == 1 and "i" or ("at[%d]"):format(place - 1)
  end
  source.walk(defines, "ACROSS", description.across, #steps)
  source.walk(defines, "ALONG", description.along, #steps)
  return {
    files = { "engines/layout.cl", "engines/fused/lines.cl" },
    defines = defines,
    functions = fused.functions,
    uncontracted = true,
  }
end

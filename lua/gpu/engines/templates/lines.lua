-- Fills in kernels/engines/fused/lines.cl. A value's round is how many passes over the line must
-- come before it. The fields of reduction `n` are the variables `total<n>_1` and so on.

local Fused = require "gpu.engines.fused"
local source = require "gpu.engines.source"

local joined = source.joined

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
    return call(
      "x, y, i",
      operands,
      field,
      "return " .. reduction.first[field],
      { x, y, "i + lane + 1" }
    )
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
    TAKE = join(total, fields("shared", index, reduction, "[OTHER]")),
    SHUFFLE = each_field("FROM_LATER($T, $V, $E)", reduction, one, function(field)
      return total[field]
    end) .. join(total, one),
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
---@param homes table<integer, integer> the passes that have the values which need no computing
---@return table<integer, true> values that vary along the line, and that those need
local function find_needed(fused, roots, homes)
  local needed = {}
  while roots[1] do
    local index = table.remove(roots)
    if fused.varies[index] and not needed[index] then
      local taken = homes[index] and {} or fused.values[index]
      needed[index] = true
      table.move(taken, 1, #taken, #roots + 1, roots)
    end
  end
  return needed
end

local HOLES = { "BEFORE", "BEGIN_BATCH", "EACH", "END_BATCH", "OFFER", "TAKE", "SHUFFLE", "LEARN" }

---Writes what each pass loads and computes. Where the line is held, that is only what no earlier
---pass has. The first one also loads ahead, but for the operands that all lines share.
---@param fused gpu.engines.Fused
---@param description gpu.engines.Description
---@param roots integer[][] the values that each pass is for
local function write_passes(fused, description, roots)
  local defines, values, held = fused.defines, fused.values, description.held
  local homes, first_use, keeps = {}, {}, {}
  for pass, own in ipairs(roots) do
    local needed, uses, text = find_needed(fused, own, homes), {}, {}
    for index, value in ipairs(values) do
      local stored, home = needed[index] and source.stored(value.element), homes[index]
      if stored and home then
        text[#text + 1] = ("const %s v%d = KEPT(%d);"):format(stored, index, index)
        local each = "COMPUTE_" .. home
        defines[each] = defines[each]
          .. (keeps[index] and "" or (" KEPT(%d) = v%d;"):format(index, index))
        keeps[index] = ("X(%d, %s)"):format(index, stored)
      elseif stored then
        text[#text + 1] = fused:define(function(other)
          return other == index
        end)
        homes[index] = held and value.op == "call" and pass or nil
        uses[value.op == "load" and value.place or 0] = true
      end
    end
    for place in pairs(uses) do
      first_use[place] = first_use[place] or held and description.late[place] and pass or 1
    end
    defines["COMPUTE_" .. pass] = table.concat(text, " ")
    defines[("LOADED_%d(X)"):format(pass)] = Fused.list(description, function(place)
      return uses[place]
    end)
  end
  for pass = 1, held and #roots or 0 do
    defines[("LOADED_%d(X)"):format(pass)] = Fused.list(description, function(place)
      return first_use[place] == pass
    end)
  end
  defines["LOADED(X)"] = Fused.list(description, function(place)
    return first_use[place] ~= nil
  end)
  defines["KEEPS(X)"] = ""
  for index = 1, #values do
    defines["KEEPS(X)"] = defines["KEEPS(X)"] .. (keeps[index] or "")
  end
end

---@param description gpu.engines.Description
---@return gpu.engines.Template
return function(description)
  local fused, steps = Fused.new(description), description.steps
  local defines, values, rounds, passes = fused.defines, fused.values, {}, 0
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
    passes = math.max(passes, rounds[index])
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
  local body, shared, wanted = { of_line(0) }, {}, {}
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
    wanted[pass] = roots
    holes.EACH = ("COMPUTE_%d %s"):format(pass, holes.EACH or "")
      .. (pass == passes and table.concat(stores, " ") or "")
    defines[("STORED_%d(X)"):format(pass)] = Fused.list(description, function(place)
      return pass == passes and fused.written[place] and steps[place] ~= 0
    end)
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
  write_passes(fused, description, wanted)
  local parameters, declarations, assignments = fused:parameters(description, "given_")
  defines.PARAMETERS, defines.OPERANDS = table.concat(parameters, ", "), #steps
  defines.OPEN = table.concat(declarations, " ") .. table.concat(assignments, " ")
  defines.BODY, defines.LAST = table.concat(body, " "), table.concat(last, " ")
  defines.SHARED, defines.PARTS = table.concat(shared, " "), description.parts and true
  defines.LANES, defines.PACKS = description.lanes, description.packs
  defines.HELD, defines.COLUMNS = description.held, description.columns
  defines["ALL(X)"] = Fused.list(description, function()
    return true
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

-- The form of a value is its tree of scalars. Where paths meet, values are widened to one form,
-- taken apart, and put together again from the scalars that choose between the paths.

local Graph = require "gpu.compiler.ir.graph"
local complex = require "gpu.compiler.infer.complex"
local numbers = require "gpu.compiler.infer.numbers"
local options = require "gpu.compiler.infer.options"
local views = require "gpu.compiler.infer.views"

local forms = {}

local NIL, MOST_DEPTH = Graph.NIL, 8
local BOOLEAN = { kind = "boolean" }

---@param value gpu.compiler.Value
---@return gpu.compiler.Value? part what it is when it is neither nil nor false
local function payload(value)
  if value.kind == "optional" then
    return value.value
  end
  return value.kind ~= "nil" and value.constant ~= false and value or nil
end

---@param value gpu.compiler.Value
---@return string
local function describe(value)
  return type(value.class) == "string" and value.class or Graph.type_of(value)
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@param depth integer
---@return gpu.compiler.Value
local function join_tables(graph, a, b, depth)
  local block = graph.block
  graph.block = {} --[[@as any]] -- only the copies' forms are wanted
  a, b =
    a.kind == "outer" and graph.reader:copy(a) or a, b.kind == "outer" and graph.reader:copy(b) or b
  graph.block = block
  if a.pool ~= b.pool then
    local sites = a.sites and b.sites and forms.union(a.sites, b.sites)
    graph.adopt(graph, sites or {})
    graph:refuse("a variable holds a list that grows and a table of the script's; use one for each")
  elseif a.metatable ~= b.metatable then
    graph:refuse("a variable holds tables with different metatables here; use one for each class")
  elseif depth > MOST_DEPTH then
    graph:refuse("tables are nested more than %d deep; keep what grows in a buffer", MOST_DEPTH)
  end
  local fields = {}
  for _, side in ipairs({ a, b }) do
    for _, key in ipairs(Graph.sorted_keys(side.fields)) do
      fields[key] = fields[key]
        or forms.join(graph, a.fields[key] or NIL, b.fields[key] or NIL, depth + 1)
    end
  end
  local form = { kind = "table", fields = fields, frozen = a.frozen or b.frozen }
  form.metatable, form.callable, form.pool = a.metatable, a.callable, a.pool
  form.sites = forms.union(a.sites, b.sites)
  return form
end

---Strings and functions can always share a variable. The cases of a choice can also give values of
---different types, as the elements of a list can have.
---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return boolean
local function can_unite(graph, a, b)
  if not options.admits(a) or not options.admits(b) then
    return false
  elseif a.kind == "outer" and b.kind == "outer" then
    return graph.unites and a.read.step == "option"
      or a.read.sample.metatable ~= b.read.sample.metatable
  end
  local are_alike = options.is_constant(a) and Graph.type_of(a) == Graph.type_of(b)
  return graph.unites or a.kind == "choice" or b.kind == "choice" or are_alike
end

---@param graph gpu.compiler.Graph
---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@param depth? integer
---@return gpu.compiler.Value form a value whose scalars matter only for their kinds
function forms.join(graph, a, b, depth)
  if a == b or a.kind == "nil" and b.kind == "nil" or a.class and a.class == b.class then
    return a
  elseif a.kind == "function" and options.same_function(a, b) then
    return a
  elseif a.kind == "boolean" and b.kind == "boolean" then
    return BOOLEAN
  elseif a.kind == "buffer" and b.kind == "buffer" and views.alike(a, b) then
    return a.strided and a or b
  elseif numbers.is_number(a) and numbers.is_number(b) then
    return a.kind == "float" and a or b
  elseif complex.is_numeric(a) and complex.is_numeric(b) then
    return a.kind == "complex" and a or b
  end
  local first, second = payload(a), payload(b)
  if first ~= a or second ~= b then
    local inner = first and second and forms.join(graph, first, second, depth) or first or second
    return { kind = "optional", value = inner }
  elseif can_unite(graph, a, b) then
    return options.unite(graph, a, b)
  elseif a.kind == "choice" or b.kind == "choice" then
    local other = describe(a.kind == "choice" and b or a)
    return graph:refuse(
      "a variable holds one of several things here, and also a %s; use one for each",
      other
    )
  elseif
    Graph.type_of(a) == "table" and Graph.type_of(b) == "table"
    or a.callable and b.callable and options.same_function(a.callable, b.callable)
  then
    return join_tables(graph, a, b, depth or 1)
  elseif describe(a) == describe(b) then
    local format = "a variable holds different %ss here; choose with 'if' where it is used"
    return graph:refuse(format, describe(a))
  end
  local format = "a variable is sometimes a %s and sometimes a %s here; use one for each"
  return graph:refuse(format, describe(a), describe(b))
end

---@param a? gpu.compiler.Value
---@param b? gpu.compiler.Value
---@return boolean
function forms.same(a, b)
  if not a or not b or a.kind ~= b.kind then
    return a == b
  elseif a.kind == "optional" then
    return forms.same(a.value, b.value)
  elseif a.kind == "choice" then
    for place, option in ipairs(#a.options == #b.options and a.options or {}) do
      if not forms.same(option, b.options[place]) then
        return false
      end
    end
    return #a.options == #b.options
  elseif a.kind == "table" then
    for _, side in ipairs({ a, b }) do
      for key in pairs(side.fields) do
        if not forms.same(a.fields[key], b.fields[key]) then
          return false
        end
      end
    end
    return not a.frozen == not b.frozen and forms.union(a.sites, b.sites) == a.sites
  end
  return a.class == b.class
end

---Adds the value's scalars, converted to the form's, to a list. Those of a value that is absent
---are `false`.
---@param graph gpu.compiler.Graph
---@param value? gpu.compiler.Value
---@param form gpu.compiler.Value
---@param list (gpu.compiler.Value|false)[]
---@return (gpu.compiler.Value|false)[] list
function forms.flatten(graph, value, form, list)
  if Graph.SCALARS[form.kind] then
    graph:spend(1)
    list[#list + 1] = value and form.kind == "float" and numbers.to_float(graph, value)
      or value
      or false
  elseif form.kind == "optional" then
    list[#list + 1] = value and graph:truth(value) or false
    list[#list + 1] = value and graph:is_nil(value) or false
    if form.value then
      forms.flatten(graph, value and payload(value), form.value, list)
    end
  elseif form.kind == "choice" then
    local tag, found = false, {} ---@type any, table
    if value then
      tag, found = options.renumber(graph, value, form.options)
    end
    list[#list + 1] = tag
    for place, option in ipairs(form.options) do
      forms.flatten(graph, found[place], option.constant == true and NIL or option, list)
    end
  elseif form.kind == "table" then
    value = value and value.kind == "outer" and graph.reader:copy(value) or value
    for _, key in ipairs(Graph.sorted_keys(form.fields)) do
      forms.flatten(graph, value and (value.fields[key] or NIL), form.fields[key], list)
    end
  elseif form.class then
    value = value and form.strided and views.as_strided(graph, value) or value
    value = value and form.kind == "complex" and complex.of(graph, value) or value
    for index = 1, #form do
      list[#list + 1] = value and value[index] or false
    end
  end
  return list
end

---@param graph gpu.compiler.Graph
---@param like gpu.compiler.Value a scalar
---@return gpu.compiler.Value stand-in for one that is absent
function forms.zero(graph, like)
  if like.kind == "pointer" then
    return { kind = "pointer", op = "null", element = like.element, space = like.space }
  end
  return graph:constant(like.kind == "float" and 0.0 or like.kind == "integer" and 0)
end

---@param graph gpu.compiler.Graph
---@param form gpu.compiler.Value
---@param take fun(like: gpu.compiler.Value): gpu.compiler.Value gives the scalars in order
---@return gpu.compiler.Value
function forms.build(graph, form, take)
  if Graph.SCALARS[form.kind] then
    return take(form)
  elseif form.kind == "optional" then
    local value = { kind = "optional", truthy = take(BOOLEAN), is_nil = take(BOOLEAN) }
    value.value = form.value and forms.build(graph, form.value, take)
    return value
  elseif form.kind == "choice" then
    local value = options.choice(take(form.tag), {})
    for place, option in ipairs(form.options) do
      value.options[place] = option.constant == true and option or forms.build(graph, option, take)
    end
    return value
  elseif form.kind == "table" then
    local value = graph:table({})
    for _, key in ipairs(Graph.sorted_keys(form.fields)) do
      value.fields[key] = forms.build(graph, form.fields[key], take)
    end
    value.metatable, value.frozen, value.sites = form.metatable, form.frozen, form.sites
    value.callable, value.pool = form.callable, form.pool
    return value
  elseif form.class and form[1] then
    local value = { kind = form.kind, class = form.class, read = form.read, origin = form.origin }
    value.strided = form.strided
    for index = 1, #form do
      value[index] = take(form[index])
    end
    return value
  end
  return form
end

---@param graph gpu.compiler.Graph
---@param condition gpu.compiler.Value
---@param yes gpu.compiler.Value
---@param no gpu.compiler.Value
---@return gpu.compiler.Value
function forms.choose(graph, condition, yes, no)
  local form, index = forms.join(graph, yes, no), 0
  local first, second = forms.flatten(graph, yes, form, {}), forms.flatten(graph, no, form, {})
  return forms.build(graph, form, function(like)
    index = index + 1
    local a, b = first[index], second[index]
    return a and b and graph:select(condition, a, b) or a or b or forms.zero(graph, like)
  end)
end

---Makes a changed copy, by adding to `changes` each field of the value that it lacks.
---@param value gpu.compiler.Value
---@param changes table
---@return gpu.compiler.Value
function forms.with(value, changes)
  for key, field in pairs(value) do
    if changes[key] == nil then
      changes[key] = field
    end
  end
  return changes
end

---@param a? table<any, true>
---@param b? table<any, true>
---@return table<any, true>? union `a` itself if it holds all of `b`
function forms.union(a, b)
  for member in pairs(b or {}) do
    if not a or not a[member] then
      return forms.with(a or {}, forms.with(b --[[@as table]], {}))
    end
  end
  return a
end

---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return boolean whether two tables with different identities may be one
function forms.may_alias(a, b)
  for mark in pairs(b.shared and a.shared or {}) do
    if b.shared[mark] then
      return true
    end
  end
  return false
end

return forms

-- A buffer as a kernel holds it: a list of scalars.
--
-- The first is a pointer, and the second counts the elements that lie behind it. The third says
-- where this buffer starts among those: if it is dense, how many of its shape come before it; if
-- it is `strided`, the position of its first element. Its dimensions follow, and then any strides.

local numbers = require "gpu.compiler.infer.numbers"

local views = {}

local FIRST_DIMENSION = 4

---@param pointer gpu.compiler.Value
---@param rank integer
---@return string class that a dense and a strided buffer have in common
local function class_of(pointer, rank)
  return ("%s %s buffer of rank %d"):format(pointer.space, pointer.element, rank)
end

---@param pointer gpu.compiler.Value
---@param count gpu.compiler.Value
---@param row gpu.compiler.Value
---@param dimensions gpu.compiler.Value[]
---@param name string
---@return gpu.compiler.Value
function views.dense(pointer, count, row, dimensions, name)
  local view = { kind = "buffer", class = class_of(pointer, #dimensions), origin = name }
  view[1], view[2], view[3] = pointer, count, row
  return table.move(dimensions, 1, #dimensions, FIRST_DIMENSION, view)
end

---@param pointer gpu.compiler.Value to the lowest element
---@param span gpu.compiler.Value
---@param start gpu.compiler.Value
---@param dimensions gpu.compiler.Value[]
---@param strides gpu.compiler.Value[]
---@param name string
---@return gpu.compiler.Value
function views.strided(pointer, span, start, dimensions, strides, name)
  local view = views.dense(pointer, span, start, dimensions, name)
  view.class, view.strided = "strided " .. view.class, true
  return table.move(strides, 1, #strides, #view + 1, view)
end

---@param list gpu.compiler.Value[] an integer for each dimension
---@return gpu.compiler.Value shape
function views.shape(list)
  return { kind = "shape", class = "shape of rank " .. #list, table.unpack(list) }
end

---@param view gpu.compiler.Value
---@return integer
function views.rank(view)
  return (#view - FIRST_DIMENSION + 1) // (view.strided and 2 or 1)
end

---@param view gpu.compiler.Value
---@return gpu.compiler.Value
function views.length(view)
  return view[FIRST_DIMENSION]
end

---@param view gpu.compiler.Value
---@return gpu.compiler.Value[]
function views.dimensions(view)
  return { table.unpack(view, FIRST_DIMENSION, FIRST_DIMENSION + views.rank(view) - 1) }
end

---@param view gpu.compiler.Value a strided one
---@return gpu.compiler.Value[]
function views.strides(view)
  return { table.unpack(view, FIRST_DIMENSION + views.rank(view)) }
end

---@param a gpu.compiler.Value
---@param b gpu.compiler.Value
---@return boolean whether they differ in nothing but that one may be strided
function views.alike(a, b)
  return class_of(a[1], views.rank(a)) == class_of(b[1], views.rank(b))
end

---@param graph gpu.compiler.Graph
---@param view gpu.compiler.Value
---@return gpu.compiler.Value
function views.count(graph, view)
  if not view.strided and view[3].constant == 0 then
    return view[2]
  end
  local dimensions = views.dimensions(view)
  local count = dimensions[1]
  for d = 2, #dimensions do
    count = numbers.binary(graph, "mul", count, dimensions[d])
  end
  return count
end

---@param graph gpu.compiler.Graph
---@param view gpu.compiler.Value
---@return gpu.compiler.Value[] strides that it has if it is dense; an empty dimension counts as 1
function views.dense_strides(graph, view)
  local dimensions, one = views.dimensions(view), graph:constant(1)
  local strides = { [#dimensions] = one }
  for d = #dimensions, 2, -1 do
    local length = graph:add("max", "integer", dimensions[d], one)
    strides[d - 1] = d == #dimensions and length or numbers.binary(graph, "mul", strides[d], length)
  end
  return strides
end

---@param graph gpu.compiler.Graph
---@param view gpu.compiler.Value
---@return gpu.compiler.Value boolean
function views.is_dense(graph, view)
  local dense = graph:constant(true)
  if view.strided then
    local strides, wanted = views.strides(view), views.dense_strides(graph, view)
    for d, length in ipairs(views.dimensions(view)) do
      local steps = numbers.compare(graph, "lt", graph:constant(1), length)
      local differs = graph:negate(numbers.compare(graph, "eq", strides[d], wanted[d]))
      dense = graph:both(dense, graph:negate(graph:both(steps, differs)))
    end
  end
  return dense
end

---For a variable that holds a dense buffer on one path and a strided one on another.
---@param graph gpu.compiler.Graph
---@param view gpu.compiler.Value
---@return gpu.compiler.Value strided with the same elements
function views.as_strided(graph, view)
  if view.strided then
    return view
  end
  local start, dimensions = view[3], views.dimensions(view)
  if start.constant ~= 0 then
    start = numbers.binary(graph, "mul", start, views.count(graph, view))
  end
  local strides = views.dense_strides(graph, view)
  return views.strided(view[1], view[2], start, dimensions, strides, view.origin)
end

---@param graph gpu.compiler.Graph
---@param view gpu.compiler.Value
---@param index gpu.compiler.Value along its first dimension
---@return gpu.compiler.Value position of that element, or where that row starts
function views.position(graph, view, index)
  if view.strided then
    return graph:add(
      "stride",
      "integer",
      view[3],
      views.strides(view)[1],
      index,
      views.length(view)
    )
  end
  return graph:add("position", "integer", view[3], views.length(view), index)
end

---@param view gpu.compiler.Value
---@param position gpu.compiler.Value
---@return gpu.compiler.Value
function views.row(view, position)
  local dimensions, name = { table.unpack(views.dimensions(view), 2) }, view.origin .. "[]"
  if view.strided then
    local strides = { table.unpack(views.strides(view), 2) }
    return views.strided(view[1], view[2], position, dimensions, strides, name)
  end
  return views.dense(view[1], view[2], position, dimensions, name)
end

return views

-- The element types, and the types of results.

local types = {}

---@type table<string, integer> in bytes
types.size = { bool = 1, bf16 = 2, c64 = 8, c128 = 16 }
---@type table<string, "float"|"signed"|"unsigned"|"bool"|"complex">
types.kind = { bool = "bool", bf16 = "float", c64 = "complex", c128 = "complex" }
---@type table<string, string> the unsigned type of the same size if any, to move elements unseen
types.bits = { bool = "u8", bf16 = "u16", c64 = "u64", c128 = "c128" }
---@type table<string, string> the type that is computed in
types.computed = { bool = "u8", bf16 = "f32", c64 = "c64", c128 = "c128" }
---@type table<string, string> the type of a complex element's two parts
types.real = { c64 = "f32", c128 = "f64" }

for letter, kind in next, { f = "float", i = "signed", u = "unsigned" } do
  for _, size in next, { letter ~= "f" and 1 or nil, 2, 4, 8 } do
    local name = letter .. 8 * size
    types.size[name], types.kind[name], types.bits[name] = size, kind, "u" .. 8 * size
    types.computed[name] = name == "f16" and "f32" or name
  end
end

---@param element string
---@return boolean
function types.is_float(element)
  return types.kind[element] == "float"
end

---@param ... string
---@return boolean
function types.are_real(...)
  for _, element in next, { ... } do
    if types.real[element] then
      return false
    end
  end
  return true
end

---@param ... string
---@return "f32"|"f64"|nil floats that a scalar function of those real types computes in, if any
function types.width(...)
  local width
  for _, element in next, { ... } do
    width = width ~= "f64" and types.is_float(element) and types.computed[element] or width
  end
  return width
end

---@param element string
---@return string type that `/` makes of it
function types.as_float(element)
  if types.is_float(element) or types.real[element] then
    return element
  end
  return types.size[element] <= 2 and "f32" or "f64"
end

---@param element string
---@return string type that it has beside a complex number
function types.as_complex(element)
  return (element == "c128" or types.as_float(element) == "f64") and "c128" or "c64"
end

---@param element string
---@return string type of its sums and products
function types.of_totals(element)
  return (types.is_float(element) or types.real[element]) and element or "i64"
end

---@param element string
---@param value integer
---@return string expression of that value, for a scalar function
function types.literal(element, value)
  return types.real[element] and "complex(" .. value .. ", 0)" or tostring(value)
end

---@param a string
---@param b string
---@return string? type of two buffers together, unless a signed type would have to be unsigned
function types.common(a, b)
  local wider = types.size[a] > types.size[b] and a or b
  if a == "bool" or b == "bool" then
    return a == "bool" and b or a
  elseif types.real[a] or types.real[b] then
    return (a == "f64" or b == "f64" or wider == "c128") and "c128" or "c64"
  elseif types.is_float(a) ~= types.is_float(b) then
    return types.is_float(a) and a or b
  elseif types.is_float(a) and a ~= b and types.size[wider] == 2 then
    return "f32"
  elseif types.kind[a] == types.kind[b] then
    return wider
  end
  return types.kind[wider] == "signed" and types.size[a] ~= types.size[b] and wider or nil
end

---@param element string of a buffer
---@param value number|boolean|gpu.Complex
---@return string type of the two together
function types.beside(element, value)
  local kind = math.type(value)
  if type(value) == "userdata" then
    return types.as_complex(element)
  elseif kind == "float" then
    return types.as_float(element)
  end
  return kind == "integer" and element == "bool" and "i64" or element
end

return types

-- Reads the subscripts of einsum, and holds them against the operands' shapes. A label is a letter,
-- or for a dimension under `...` its place from the end of those, as a negative number.

local subscripts = {}

local ELLIPSIS = "..."

---@class gpu.array.Subscripts
---@field inputs (string|integer)[][] the label of each dimension of each operand
---@field output (string|integer)[]
---@field lengths table<string|integer, integer>

---@param codes integer[]
---@param characters string[]
---@return string[][]? parts each operand's letters and ellipsis
---@return string[]|string|nil output the same for the result, if it is given; or what is wrong
local function split(codes, characters)
  local parts, output, place = { {} }, nil, 1
  while codes[place] do
    local code, character, part = codes[place], characters[place], output or parts[#parts]
    local width = 1
    if code >= 65 and code <= 90 or code >= 97 and code <= 122 then
      part[#part + 1] = character
    elseif character == "," and not output then
      parts[#parts + 1] = {}
    elseif character == "-" and characters[place + 1] == ">" and not output then
      output, width = {}, 2
    elseif character == "." and characters[place + 1] == "." and characters[place + 2] == "." then
      if part.has_ellipsis then
        return nil, "a second '...' in one term, at character " .. place
      end
      part[#part + 1], part.has_ellipsis, width = ELLIPSIS, true, 3
    elseif character ~= " " then
      local got = code > 32 and code < 127 and "'" .. character .. "'" or "the byte " .. code
      local expected = output and "a letter or '...'" or "a letter, '...', ',' or '->'"
      return nil, expected .. " expected at character " .. place .. ", got " .. got
    end
    place = place + width
  end
  return parts, output
end

---@param part string[]
---@param hidden integer how many dimensions its ellipsis stands for
---@return (string|integer)[] labels
local function expand(part, hidden)
  local labels = {}
  for index = 1, #part do
    if part[index] ~= ELLIPSIS then
      labels[#labels + 1] = part[index]
    else
      for label = -hidden, -1 do
        labels[#labels + 1] = label
      end
    end
  end
  return labels
end

---@param label string|integer
---@return string
local function spell(label)
  return type(label) == "string" and "'" .. label .. "'" or "a dimension under '...'"
end

---@param given? string[]
---@param uses table<string|integer, integer> how often each label comes in the operands
---@param order table<string, integer> each letter's code
---@param hidden integer
---@return (string|integer)[]? labels
---@return string? reason
local function settle_output(given, uses, order, hidden)
  if not given then
    local once = {}
    for label, count in next, uses do
      once[#once + 1] = count == 1 and type(label) == "string" and label or nil
    end
    table.sort(once, function(a, b)
      return order[a] < order[b]
    end)
    return expand({ ELLIPSIS, table.unpack(once) }, hidden)
  elseif hidden > 0 and not given["has_ellipsis"] then
    return nil, "the result needs '...' too, for the dimensions that it stands for in the operands"
  end
  local labels, seen = expand(given, hidden), {}
  for _, label in next, labels do
    if seen[label] or not uses[label] then
      return nil,
        "the result has " .. spell(label) .. (seen[label] and " twice" or ", and no operand does")
    end
    seen[label] = true
  end
  return labels
end

---@param codes integer[] the bytes of the text
---@param characters string[] the same as strings
---@param shapes integer[][] of the operands; that of a number is empty
---@param describe fun(operand: integer): string
---@return gpu.array.Subscripts?
---@return string? reason
---@return integer? operand to blame for it, in place of the text
function subscripts.read(codes, characters, shapes, describe)
  local parts, given = split(codes, characters)
  if not parts then
    return nil, given --[[@as string]]
  elseif #parts ~= #shapes then
    local named = #parts .. (#parts == 1 and " operand" or " operands")
    return nil, "the subscripts name " .. named .. ", and the call has " .. #shapes
  end
  local inputs, lengths, owners, uses, order, most_hidden = {}, {}, {}, {}, {}, 0
  for place = 1, #codes do
    order[characters[place]] = codes[place]
  end
  for operand = 1, #parts do
    local part, shape, own = parts[operand], shapes[operand], {}
    local has_ellipsis = part["has_ellipsis"]
    local letters = has_ellipsis and #part - 1 or #part
    if letters > #shape or letters < #shape and not has_ellipsis then
      local counts = " has "
        .. #shape
        .. (#shape == 1 and " dimension" or " dimensions")
        .. ", and '"
      return nil,
        describe(operand) .. counts .. table.concat(part) .. "' names " .. letters,
        operand
    end
    inputs[operand], most_hidden =
      expand(part, #shape - letters), math.max(most_hidden, #shape - letters)
    for d = 1, #shape do
      local label, length = inputs[operand][d], shape[d]
      local known = own[label] or lengths[label] or 1
      if known ~= length and (own[label] or known ~= 1 and length ~= 1) then
        local first = " is " .. known .. " in " .. describe(own[label] and operand or owners[label])
        return nil,
          spell(label) .. first .. ", and " .. length .. " in " .. describe(operand),
          operand
      elseif known == 1 and (lengths[label] or 1) == 1 then
        lengths[label], owners[label] = length, operand
      end
      own[label], uses[label] = length, (uses[label] or 0) + 1
    end
  end
  local output, reason = settle_output(given --[=[@as string[]?]=], uses, order, most_hidden)
  return output and { inputs = inputs, output = output, lengths = lengths }, reason
end

return subscripts

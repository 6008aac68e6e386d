-- The subscripts of einsum. What is accepted must label every dimension, with lengths that fit.
local subscripts = require "gpu.array.contraction.subscripts"

local SHAPES = { {}, { 3 }, { 3, 3 }, { 1, 3 }, { 2, 3, 3 }, { 3, 0 } }

local function read(input, shapes)
  local codes, characters = {}, {}
  for place = 1, #input do
    codes[place], characters[place] = input:byte(place), input:sub(place, place)
  end
  local got, reason, blamed = subscripts.read(codes, characters, shapes, tostring)
  if not got then
    assert(type(reason) == "string" and not reason:find "%c" and (not blamed or shapes[blamed]))
    return false
  end
  for operand, shape in ipairs(shapes) do
    assert(#got.inputs[operand] == #shape)
    for d, label in ipairs(got.inputs[operand]) do
      assert(shape[d] == 1 or shape[d] == got.lengths[label])
    end
  end
  local seen = {}
  for _, label in ipairs(got.output) do
    assert(got.lengths[label] and not seen[label])
    seen[label] = true
  end
  return true
end

return function()
  return {
    seeds = { "ij,jk->ik", "...ij, ...jK", "ii->i", "...,,i->...", "bij,bjk -> ikb", "a...a" },
    words = { "...", "->", ",", " ", "i", "Z" },
    try = function(input)
      local accepted = false
      for first = 1, #SHAPES do
        for step = 0, 2 do
          local shapes = {}
          for operand = 0, select(2, input:gsub(",", "")) do
            shapes[operand + 1] = SHAPES[(first + operand * step) % #SHAPES + 1]
          end
          accepted = read(input, shapes) or accepted
        end
      end
      return accepted or nil
    end,
  }
end

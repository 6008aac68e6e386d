-- gpu.einsum against NumPy's.
local check = require "spec.support.check"
local devices = require "spec.support.devices"
local gpu = require "gpu"
local numpy = require "spec.array.numpy"

local raises = check.raises

-- So small that every type holds most sums exactly.
local function small(element)
  if element:find "^c" then
    return gpu.complex(math.random(-1, 1), math.random(-1, 1))
  end
  return element:find "f" and math.random(-1, 1) or math.random(element:find "u" and 0 or -90, 90)
end

local function agree(subscripts, operands)
  local names, named = {}, {}
  for index, operand in ipairs(operands) do
    names[index], named["a" .. index] = ("wide(a%d)"):format(index), operand
  end
  local got = gpu.einsum(subscripts, table.unpack(operands))
  local source = ("np.einsum('%s', %s)"):format(subscripts, table.concat(names, ", "))
  numpy.agree({ got }, source, named)
  return got
end

describe("gpu.einsum", function()
  local m, v = gpu.buffer("f32", 2, 3), gpu.buffer("f32", 3)

  for _, case in ipairs {
    { "#1 to 'gpu.einsum' (subscripts such as \"ij,jk->ik\" expected, got buffer", m },
    { "#2 to 'gpu.einsum' (buffer expected, got no value", "i" },
    { "#2 to 'gpu.einsum' (buffer expected, got number", "", 2 },
    { "a letter, '...', ',' or '->' expected at character 2, got '1'", "i1", m },
    { "expected at character 2, got '.'", "i..", m },
    { "expected at character 3, got the byte 0", "ij\0", m },
    { "a letter or '...' expected at character 6, got ','", "ij->i,j", m },
    { "a second '...' in one term, at character 5", "...i...", m },
    { "the subscripts name 2 operands, and the call has 1", "ij,j", m },
    { "#3 to 'gpu.einsum' (f32[3] has 1 dimension, and 'jk' names 2", "ij,jk", m, v },
    { "f32[2][3] has 2 dimensions, and 'i' names 1", "i", m },
    { "'i' is 2 in f32[2][3], and 3 in f32[3]", "ij,i", m, v },
    { "'i' is 2 in f32[2][3], and 3 in f32[2][3]", "ii", m },
    { "'i' is 1 in f32[1][3], and 3 in f32[1][3]", "ii", v:unsqueeze(1) },
    { "under '...' is 2 in f32[2][3], and 3 in f32[3]", "...j,...", m, v },
    { "the result has 'k', and no operand does", "ij->k", m },
    { "the result has 'i' twice", "ij->ii", m },
    { "the result needs '...' too", "...j->j", m },
    { "the result would have 10 dimensions", "ab,cd,ef,gh,ij", m, m, m, m, m },
    { "u8 and i8[3] do not go together", "i,i", gpu.buffer("u8", 3), gpu.buffer("i8", 3) },
    { "2^56 elements", "i,j", v:sub(1, 1):expand(1 << 40), v:sub(1, 1):expand(1 << 40) },
  } do
    it("refuses with: " .. case[1], function()
      raises(case[1], gpu.einsum, table.unpack(case, 2))
    end)
  end

  it("gives the type of the operands' product, and takes numbers", function()
    local bytes, mask = gpu.buffer("i8", { 100, 100 }), gpu.buffer("bool", { true, true })
    assert.equal(-56, gpu.einsum("i->", bytes))
    assert.equal(2, gpu.einsum("i,i", mask, mask))
    assert.equal(100.0, gpu.einsum("i,->", bytes, 0.5))
    local outer = gpu.einsum(",i,j", 2, gpu.buffer("f32", { 0.5 }), bytes)
    assert.same({ "f32", { { 100, 100 } } }, { outer.type, outer:totable() })
  end)

  it("gives a buffer of its own where NumPy gives a view", function()
    local x = gpu.buffer("f32", { 1, 2 })
    gpu.einsum("i", x):fill(0)
    assert.same({ 1, 2 }, x:totable())
  end)

  it("gives zeros for a sum of nothing", function()
    local empty = gpu.buffer("f32", 2, 0)
    assert.same({ 0, 0 }, gpu.einsum("ij->i", empty):totable())
    assert.equal(0, gpu.einsum("ij,ij", empty, empty))
    assert.equal("0 2", table.concat(gpu.einsum("ij->ji", empty).shape, " "))
  end)
end)

local FORMS = {
  "ij,jk->ik",
  "ij,jk->ki",
  "hqd, hkd -> hqk",
  "bhqd,bhkd->bqhk",
  "...ij,...jk",
  "i...,i...->...",
  "ijk,kjl->il",
  "ij,ij->i",
  "ij,ij",
  "i,j",
  "ij,j->ij",
  "ii",
  "iji->ji",
  "ijk->kj",
  "ij->",
  "bA",
  "ij,kl->ik",
  "i,ij,j",
  "ab,bc,cd,de->ae",
  "ia,ja,ka->ijk",
}
local TYPES = { "f32", "i8", "f64", "c64", "u32", "f16", "i64" }

local function draw_subscripts()
  local terms, output, seen = {}, {}, {}
  for index = 1, math.random(3) do
    terms[index] = ("."):rep(math.random(3)):gsub(".", function()
      local letter = string.char(96 + math.random(4))
      if not seen[letter] and math.random(2) == 1 then
        table.insert(output, math.random(#output + 1), letter)
      end
      seen[letter] = true
      return letter
    end)
  end
  return table.concat(terms, ",") .. "->" .. table.concat(output)
end

local function draw_operands(device, element, subscripts)
  local lengths, operands = {}, {}
  for term in subscripts:gsub("%->.*", ""):gsub("%.%.%.", "12"):gmatch "[^, ]+" do
    local shape, own = {}, {}
    for letter in term:gmatch "." do
      lengths[letter] = lengths[letter] or ({ 1, 2, 3, 4, 5, 7 })[math.random(6)]
      own[letter] = own[letter] or math.random(8) == 1 and 1 or lengths[letter]
      shape[#shape + 1] = own[letter]
    end
    operands[#operands + 1] = numpy.operand(device, element, shape, nil, small)
  end
  return operands
end

devices.each(function(device)
  for case = 1, 2 * #FORMS do
    local element = devices.is_card(device) and TYPES[case % #TYPES + 1]
      or TYPES[case % 5 == 0 and 2 or 1]
    if numpy.takes(device, case, 11) then
      it(
        ("agrees with NumPy on %s of %s"):format(
          FORMS[case] or "drawn subscripts " .. case,
          element
        ),
        function()
          math.randomseed(1000 + case)
          local subscripts = FORMS[case] or draw_subscripts()
          local got = agree(subscripts, draw_operands(device, element, subscripts))
          if subscripts:find "%->." then
            assert.same({ element, true }, { got.type, got.dense })
          end
        end
      )
    end
  end

  if numpy.takes(device, 0, 4) and not device.name:find "Oclgrind" then
    it("reorders a large product whose result is not a batch of matrices", function()
      math.randomseed(1100)
      local function operand(...)
        return numpy.operand(device, "f32", { ... }, "offset", small)
      end
      agree("adb,cde->aceb", { operand(7, 1400, 11), operand(9, 1400, 9) })
    end)
  end
end)

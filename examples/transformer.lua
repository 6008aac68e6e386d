-- A transformer that learns a text character by character, and then writes more of its own.
--   lua5.4 examples/transformer.lua FILE [steps]
package.path = (arg[0]:match "^(.*[/\\])" or "") .. "?.lua;" .. package.path
local adam = require "adam"
local gpu = require "gpu"

local file = assert(io.open(assert(arg[1], "give a text file to learn from"), "rb"))
local text = assert(file:read "a"):gsub("^\u{FEFF}", ""):gsub("\r\n", "\n")
local steps = assert(math.tointeger(arg[2] or 300), "the steps must be a whole number")
local CONTEXT, WIDTH, HEADS, LAYERS, BATCH = 32, 64, 4, 2, 16

local alphabet, codes, listed = {}, {}, {}
for character in text:gmatch(utf8.charpattern) do
  codes[character] = codes[character] or #alphabet + 1
  alphabet[codes[character]], listed[#listed + 1] = character, codes[character]
end
assert(#listed > CONTEXT, ("the text needs more than %d characters"):format(CONTEXT))
local passages = gpu.buffer("i32", listed):windows(1, CONTEXT + 1)

local function weights(rows, columns, scale)
  return gpu.normal("f32", rows, columns) * (scale or rows ^ -0.5)
end

gpu.randomseed(1)
local model = { letters = weights(#alphabet, WIDTH, 0.1), places = weights(CONTEXT, WIDTH, 0.1) }
model.out = weights(WIDTH, #alphabet, 0.02)
for n = 1, LAYERS do
  model["qkv" .. n], model["mix" .. n] = weights(WIDTH, 3 * WIDTH), weights(WIDTH, WIDTH, 0.02)
  model["up" .. n], model["down" .. n] = weights(WIDTH, 4 * WIDTH), weights(4 * WIDTH, WIDTH, 0.02)
end
local earlier = gpu.buffer("bool", CONTEXT, CONTEXT):fill(true):tril()

local function normalize(x)
  return x * ((x * x):mean(3) + 1e-5):rsqrt()
end

-- Each place takes a mixture of the values at the places up to it.
local function attend(qkv)
  local parts = qkv:reshape(#qkv, CONTEXT, 3, HEADS, -1):permute(3, 1, 4, 2, 5)
  local likeness = parts[1]:matmul(parts[2]:t()) * (HEADS / WIDTH) ^ 0.5
  local mixed = gpu.where(earlier, likeness, -math.huge):softmax():matmul(parts[3])
  return mixed:permute(1, 3, 2, 4):clone():reshape(#qkv, CONTEXT, WIDTH)
end

-- For each place in each passage, a score for each character that could come next.
local function scores(m, inputs)
  local x = m.letters[inputs] + m.places
  for n = 1, LAYERS do
    x = x + attend(normalize(x):matmul(m["qkv" .. n])):matmul(m["mix" .. n])
    local hidden = normalize(x):matmul(m["up" .. n])
    x = x + gpu.where(hidden:gt(0), hidden, 0):matmul(m["down" .. n])
  end
  return normalize(x):matmul(m.out)
end

local slopes = gpu.grad(function(m, batch)
  local s = scores(m, batch[{ {}, { 1, -2 } }])
  return (s:logsumexp(3) - s:gather(batch[{ {}, { 2, -1 } }]:unsqueeze(3), 3)):mean()
end)

local update = adam(model, 0.003)
local train = gpu.record(gpu.fuse(function()
  local gradient, loss = slopes(model, passages[gpu.integers("i32", 1, #passages, BATCH)])
  update(gradient)
  return loss
end))

for step = 1, steps do
  local loss = train()
  if step == 1 or step % 25 == 0 then
    print(("step %d: loss %.4f"):format(step, loss:item()))
  end
end

-- Noise of Gumbel's distribution makes the best score a sample of the softmax of the scores.
local choose = gpu.fuse(function(recent)
  local noise = -(-gpu.random("f32", #alphabet):log()):log()
  return (scores(model, recent)[1][CONTEXT] / 0.7 + noise):argmax()
end)

local recent = table.move(listed, 1, CONTEXT, 1, {})
for _ = 1, 200 do
  table.insert(recent, choose(gpu.buffer("i32", { recent })))
  table.remove(recent, 1)
  io.write(alphabet[recent[CONTEXT]]):flush()
end
print()

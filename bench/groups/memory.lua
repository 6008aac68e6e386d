local gpu = require "gpu"
local measure = require "bench.measure"
local peers = require "bench.peers"

local ours, peer = peers.in_turns("pool", 51, function()
  for _ = 1, 1000 do
    gpu.empty("f32", 1 << 20):free()
  end
end)
measure.row {
  "`gpu.empty` and `free`, 4 MiB",
  ours = ours / 1000,
  other = peer / 1000,
  against = "peer",
  at_least = 3,
}

local buffer
do
  local values = {}
  for i = 1, 1000000 do
    values[i] = i * 0.5
  end
  ours, peer = peers.in_turns("to_device", 21, function()
    buffer = gpu.buffer("f32", values)
    gpu.sync()
  end)
  measure.row {
    "Table of 1e6 numbers to the device",
    ours = ours,
    other = peer,
    against = "peer",
    at_least = 2,
  }
end
collectgarbage() -- or passes over that table would count against the next row
ours, peer = peers.in_turns("to_table", 21, function()
  buffer:totable() -- dropped at once, as the peers' list is
end)
local back = buffer:totable()
for i = 1, 1000000 do
  assert(back[i] == i * 0.5)
end
measure.row {
  "1e6 numbers back to a table",
  ours = ours,
  other = peer,
  against = "peer",
  at_least = 1.5,
}

local bytes = 256 << 20
local text = ("0123456789abcdef"):rep(bytes // 16)
local large, pinned = gpu.empty("u8", bytes), gpu.pinned("u8", bytes)
measure.floor("cuda", "open")()
measure.floor("cuda", "open_copies")()
for _, case in ipairs {
  { "Pinned copy up, 256 MiB", large, pinned, "upload_pinned", 0.97 },
  { "Lua string to the device, 256 MiB", large, text, "upload_pageable", 1.5 },
  { "Pinned copy down, 256 MiB", pinned, large, "download_pinned", 0.97 },
} do
  local floor
  ours, floor = measure.median(21, function()
    case[2]:write(case[3])
    gpu.sync()
  end, measure.floor("cuda", case[4]))
  measure.row {
    case[1],
    ours = ours,
    other = floor,
    against = "plain C",
    bytes = bytes,
    at_least = case[5],
  }
end
measure.floor("cuda", "close_copies")()
assert(pinned:tobytes() == text)

-- Carries buffers between ranks that have agreed to. Large ones go in pieces, so that the memory on
-- the way stays small. Small ones are packed, so that they travel together.

local codes = require "gpu.array.cluster.codes"
local link = require "gpu.array.cluster.link"
local primitives = require "gpu.array.primitives"
local types = require "gpu.array.types"

local copy, new, quotient, view =
  primitives.copy, primitives.new, primitives.quotient, primitives.view

local transport = {}

-- In bytes. What MPI works on should stay in the processor's cache, and NCCL likes more.
local PINNED_PIECE, DEVICE_PIECE = 4 * 1024 * 1024, 256 * 1024 * 1024
local PACKED = 4 * 1024 * 1024

---@class gpu.array.Cluster
---@field rank integer
---@field size integer
---@field device gpu.Device
---@field transport "none"|"mpi"|"nccl"|"rccl"

---One call's use of memory. Views would keep theirs from the pool until they were collected.
---@class gpu.array.Trip
---@field context lightuserdata
---@field pinned boolean
---@field piece integer
---@field [integer] gpu.Buffer to free at its end

---@param c gpu.array.Cluster
---@return gpu.array.Trip
local function begin(c)
  local pinned = c.transport == "mpi"
  local piece = pinned and PINNED_PIECE or DEVICE_PIECE
  return { context = primitives.context(c.device), pinned = pinned, piece = piece }
end

---@param trip gpu.array.Trip
---@param buffer gpu.Buffer
---@return gpu.Buffer buffer
local function keep(trip, buffer)
  trip[#trip + 1] = buffer
  return buffer
end

---@param trip gpu.array.Trip
local function finish(trip)
  for index = #trip, 1, -1 do
    trip[index]:free()
  end
end

---@param trip gpu.array.Trip
---@param buffer gpu.Buffer
---@param reads boolean its elements are needed
---@return gpu.Buffer dense on the rank's device: the buffer itself, or one to write back from
local function bring(trip, buffer, reads)
  local _, is_pinned = primitives.check_buffer(1, buffer)
  if buffer.dense and not is_pinned and primitives.context(buffer) == trip.context then
    return buffer
  end
  local made = keep(trip, new(trip.context, buffer.type, primitives.lengths(buffer)))
  return reads and made:write(buffer) or made
end

---@param trip gpu.array.Trip
---@param buffer gpu.Buffer a dense one
---@param element string to see it as
---@param size integer of an element on its way
---@return gpu.Buffer[] pieces
local function cut(trip, buffer, element, size)
  local count, most = quotient(buffer.bytes, types.size[element]), quotient(trip.piece, size)
  local flat = keep(trip, view(buffer, count, nil, 0, element))
  local pieces = { count > 0 and flat or nil }
  for start = 0, count > most and count - 1 or -1, most do
    pieces[quotient(start, most) + 1] =
      keep(trip, view(flat, math.min(most, count - start), nil, start))
  end
  return pieces
end

---How some pieces travel.
---@class gpu.array.Passage
---@field sent string their type on the way
---@field carry fun(buffer: gpu.Buffer)
---@field reads boolean
---@field writes boolean
---@field divisor? integer

---@class gpu.array.Piece
---@field buffer gpu.Buffer
---@field code? gpu.array.Code

---@param trip gpu.array.Trip
---@param passage gpu.array.Passage
---@param pieces gpu.array.Piece[]
---@param count integer of all their elements
local function send(trip, passage, pieces, count)
  local is_staged, coded, parts, start = trip.pinned or pieces[2], {}, {}, 0
  local stage = is_staged and new(trip.context, passage.sent, count, trip.pinned)
  for index, piece in next, pieces do
    local encode = piece.code and piece.code.encode
    coded[index] = encode and primitives.apply(encode, nil, piece.buffer) or piece.buffer
    if stage then
      parts[index] = pieces[2] and view(stage, piece.buffer.count, nil, start) or stage
      start = start + piece.buffer.count
    end
    if stage and passage.reads then
      copy(parts[index], coded[index])
    end
  end
  passage.carry(stage or coded[1])
  for index, piece in next, pieces do
    if stage and passage.writes then
      copy(coded[index], parts[index])
    end
    if passage.divisor then
      codes.divide(coded[index], passage.divisor)
    end
    if piece.code and piece.code.decode then
      primitives.apply(piece.code.decode, piece.buffer, coded[index])
      coded[index]:free()
    end
  end
  if stage then
    stage:free()
  end
end

---@param trip gpu.array.Trip
---@param passage gpu.array.Passage
---@param pieces gpu.array.Piece[]
local function pack(trip, passage, pieces)
  local most, batch, count = quotient(PACKED, types.size[passage.sent]), {}, 0
  for _, piece in next, pieces do
    local own = piece.buffer.count
    if own > most / 2 then
      send(trip, passage, { piece }, own)
    elseif count + own > most then
      send(trip, passage, batch, count)
      batch, count = { piece }, own
    else
      batch[#batch + 1], count = piece, count + own
    end
  end
  if batch[1] then
    send(trip, passage, batch, count)
  end
end

---@param buffers gpu.Buffer[]
---@param dense gpu.Buffer[] from `bring`
local function write_back(buffers, dense)
  for index, buffer in next, buffers do
    if dense[index] ~= buffer then
      buffer:write(dense[index])
    end
  end
end

---@param c gpu.array.Cluster
---@param buffers gpu.Buffer[]
---@param how "sum"|"mean"|"min"|"max"
function transport.reduce(c, buffers, how)
  local trip, dense, by_type, order = begin(c), {}, {}, {}
  local divisor = how == "mean" and c.size or nil
  local plain = divisor and "sum" or how --[[@as "sum"|"min"|"max"]]
  for index, buffer in next, buffers do
    local code = codes.get(buffer.type, plain)
    local pieces = by_type[code.sent] or {}
    order[#order + 1], by_type[code.sent] = not by_type[code.sent] and code.sent or nil, pieces
    dense[index] = bring(trip, buffer, true)
    for _, piece in next, cut(trip, dense[index], code.seen, types.size[code.sent]) do
      pieces[#pieces + 1] = { buffer = piece, code = code }
    end
  end
  local function carry(buffer)
    link.reduce(buffer, plain)
  end
  for _, sent in next, order do
    local passage = { sent = sent, carry = carry, reads = true, writes = true, divisor = divisor }
    pack(trip, passage, by_type[sent])
  end
  write_back(buffers, dense)
  finish(trip)
end

---@param c gpu.array.Cluster
---@param buffers gpu.Buffer[]
---@param root integer
function transport.broadcast(c, buffers, root)
  local trip, dense, pieces, is_root = begin(c), {}, {}, c.rank == root
  for index, buffer in next, buffers do
    dense[index] = bring(trip, buffer, is_root)
    for _, piece in next, cut(trip, dense[index], "u8", 1) do
      pieces[#pieces + 1] = { buffer = piece }
    end
  end
  local function carry(buffer)
    link.broadcast(buffer, root)
  end
  pack(trip, { sent = "u8", carry = carry, reads = is_root, writes = not is_root }, pieces)
  write_back(is_root and {} or buffers, dense)
  finish(trip)
end

---@param c gpu.array.Cluster
---@param out gpu.Buffer|false
---@param to integer
---@param into gpu.Buffer|false
---@param from integer
function transport.exchange(c, out, to, into, from)
  local trip = begin(c)
  local source = out and into and primitives.overlap(out, into) and keep(trip, out:clone()) or out
  local target = into and bring(trip, into, false)
  local leaving = source and cut(trip, bring(trip, source, true), "u8", 1) or {}
  local coming = target and cut(trip, target, "u8", 1) or {}
  local function stage(piece)
    return piece and (trip.pinned and new(trip.context, "u8", piece.count, true) or piece) or false
  end
  for index = 1, math.max(#leaving, #coming) do
    local sent, received = stage(leaving[index]), stage(coming[index])
    if sent and trip.pinned then
      copy(sent, leaving[index])
    end
    link.exchange(received, received and from, sent, sent and to)
    if received and trip.pinned then
      copy(coming[index], received)
      received:free()
    end
    if sent and trip.pinned then
      sent:free()
    end
  end
  write_back({ into or nil }, { target or nil })
  finish(trip)
end

return transport

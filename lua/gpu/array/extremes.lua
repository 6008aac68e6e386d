-- min, max, argmin and argmax. NaN displaces every number, and the first of equals wins.

local check = require "gpu.array.check"
local primitives = require "gpu.array.primitives"
local reductions = require "gpu.array.reductions"
local types = require "gpu.array.types"

local methods = primitives.methods

local BEYOND = { min = " < ", max = " > " }

---A Lua integer holds the upper half of `u64` as negative numbers, so its top bit is flipped. That
---of `u32` is too, so that it fits `i32`.
local FLIPPED = { u64 = " ~ math.mininteger", u32 = " ~ 0x80000000" }

---@param side "min"|"max"
---@param request gpu.array.Request
---@param name string
---@return gpu.array.Reduction
local function extreme(side, request, name)
  local own = check.real(1, request.a).type
  if request.length == 0 then
    primitives.refuse(1, "there are no elements to choose from")
  end
  local computed, start = types.computed[own], side == "min" and "math.huge" or "-math.huge"
  if not types.is_float(own) then
    computed = types.size[own] == 8 and "i64" or "i32"
    start = "(-1 << " .. 8 * types.size[computed] - 1 .. ")"
    start = side == "min" and "~" .. start or start
  end
  local join = "(total2" .. BEYOND[side] .. "total or total2 ~= total2) and total2 or total"
  local reduction = reductions.fold(name, computed, start, "x" .. (FLIPPED[own] or ""), join)
  reduction.finish = "total" .. (FLIPPED[own] or own == "bool" and " ~= 0" or "")
  return reduction
end

---@param side "min"|"max"
---@param ... any
---@return function routine
local function find_value(side, ...)
  local advice = "; b:map(math." .. side .. ", x) compares each element with x"
  local request = reductions.read({ advice = advice }, 2, ...)
  return reductions.routine(request, extreme(side, request, side), request.a.type)
end

---@param side "min"|"max"
---@param ... any
---@return function routine
local function find_position(side, ...)
  local request = reductions.read({}, 2, ...)
  if request.list[2] then
    primitives.refuse(3, "nothing expected; a position is along one dimension")
  end
  local found = extreme(side, request, "arg" .. side)
  local narrow = types.size[found.taken] == 4 and request.length < 2 ^ 30
  found.fields[2], found.types[2] = "at", narrow and "i32" or "i64"
  found.start[2], found.first[2] = narrow and "0x7fffffff" or "math.maxinteger", "i"
  found.before_join = "local tied = total2 == total or total2 ~= total2 "
    .. ("local wins = total2" .. BEYOND[side] .. "total ")
    .. "or total2 ~= total2 and total == total or tied and at2 < at"
  found.join = { "wins and total2 or total", "wins and at2 or at" }
  found.displaces = "new" .. BEYOND[side] .. "old or new ~= new"
  found.finish, found.ordered = "at", true
  return reductions.routine(request, found, "i64")
end

function methods.min(...)
  return find_value("min", ...)
end

function methods.max(...)
  return find_value("max", ...)
end

function methods.argmin(...)
  return find_position("min", ...)
end

function methods.argmax(...)
  return find_position("max", ...)
end

-- Bodies of functions as Lua's users write them, by kind. Each takes `i` from 1 to 9, and gives a
-- number. `x`, `grid` and `m` are buffers in a kernel, and tables in the interpreter.
local idioms = {}

idioms.KINDS = {
  "reads outside",
  "the script's tables",
  "unlike things",
  "closures",
  "scratch lists",
  "second names",
  "rows",
  "messages",
}

idioms.PRELUDE = [[
local x, grid, m = ...
local zeroth, sparse = { [0] = 10, 20, 30 }, { [2] = 20, [50] = 7, [-3] = 4, [5] = false }
local named, both = { a = 1, b = 2, c = 4.5 }, { 5, 6, seven = 7 }
local tiles = { [0] = { [0] = 1, 2 }, { [0] = 3, 4 } }
local Ball, Box = { sides = 0 }, { sides = 4 }
Ball.__index, Box.__index = Ball, Box
function Ball:area() return 3 * self.r * self.r end
function Box:area() return self.w * self.h end
local shapes = { setmetatable({ r = 2 }, Ball), setmetatable({ w = 3, h = 5 }, Box), setmetatable({ r = 0.5 }, Ball) }
local things = { { kind = "ball", r = 2 }, { kind = "box", w = 3 }, { kind = "ball", r = 7 }, { kind = "wall" } }
local function times(k) return function(v) return v * k end end
local steps = { math.abs, function(v) return v + 1 end, times(2), times(3) }
local mixed, costs = { 4, "two", { 6 }, true, 2.5 }, { ball = 1, box = 10, wall = 100 }
local function upto(n) local k = 0 return function() k = k + 1 if k <= n then return k end end end
local function step(n, k) if k < n then return k + 1, k * k end end
local function digits(t) local s = 0 for _, v in ipairs(t) do s = (s * 31 + v) % 1000003 end return s + #t end
local n, Stack = 40, {}
Stack.__index = Stack
function Stack:push(v) self.items[#self.items + 1] = v end
function Stack:pop() return table.remove(self.items) end
]]

idioms["reads outside"] = {
  "return x[i] - (x[i - 1] or 0)",
  "return (x[i + 3] or -1) + (x[i - 3] or -2) * 100",
  "if grid[i - 1] then return grid[i - 1][2] end return -1",
  "local row = grid[i - 2] return row and row[i - 4] or 99",
  "local v = x[2 * i] if v == nil then return -5 end return v",
  "local v = x[2 * i] if not v then v = 1 end return v",
  "local k = i while x[k] do k = k + 2 end return k",
  "local function at(b, k) return b[k] end return (at(x, i + 4) or 0) + at(x, i)",
  "local s = 0 for d = -1, 1 do s = s + (grid[i + d] and grid[i + d][2 + 2 * d] or 1000) end return s",
  "return (zeroth[i] or 0) + (({ 1, 2 })[i] or 3)",
  "return x[0] == nil and x[#x + 1] == nil and x[i] ~= nil and 1 or 0",
  "return type(x[i + 5]) == 'nil' and 1 or 0",
  "return x[i / 2] or -1",
  "local v if i > 2 then v = grid[i][i - 2] end return v and v ~= 40 and v or 0.5",
  "local v = x[i] return (x[i - 1] or 0) + (v or math.abs(v)) + (x[i + 1] or 0)",
  "local before = x[i - 1] if i > 1 then return before end return 0",
  "local other = x[grid[i][3]] return i < 7 and other + 1 or 0",
}

idioms["the script's tables"] = {
  "return zeroth[i % 3] + #zeroth",
  "return sparse[i] or -1",
  "return (sparse[i * 10] or 0) + (sparse[-i] or 0) + (sparse[i] == false and 100 or 0)",
  "return tiles[i % 2][math.floor(i / 2) % 2]",
  "local s = 0 for _, v in pairs(named) do s = s + v * i end return s",
  "local s = 0 for k, v in pairs(named) do if k ~= 'b' then s = s + v end end return s",
  "local s = 0 for k, v in pairs(sparse) do s = s + k * (v or i) end return s",
  "local s = 0 for k, v in pairs(zeroth) do s = s + (k + i) * v end return s",
  "local s = 0 for k, v in pairs(both) do s = s + (type(k) == 'string' and v or k) end return s",
  "local s = 0 for k in next, named do s = s + named[k] end return s",
  "local s = 0 for _, v in pairs { p = i, q = 2 * i, 3 } do s = s + v end return s",
  "local t = {} for k, v in pairs(named) do t[k] = v * i end return t.a + t.c",
  "local s = 0 for _, v in ipairs(zeroth) do s = s + v end return s",
}

idioms["unlike things"] = {
  "local t = things[i % 4 + 1] if t.kind == 'ball' then return t.r end return t.w or -1",
  "return costs[things[i % 4 + 1].kind]",
  "return steps[i % 4 + 1](i - 5)",
  "local v = -i for _, f in ipairs(steps) do v = f(v) end return v",
  "return shapes[i % 3 + 1]:area() + shapes[i % 2 + 1].sides",
  "local s = 0 for _, shape in ipairs(shapes) do s = s + shape:area() end return s",
  "local v = mixed[i % 5 + 1] return type(v) == 'number' and v or type(v) == 'table' and v[1] or v == true and 1 or #v",
  "local f = i > 4 and math.min or math.max return f(i, 5)",
  "local name = i % 2 == 0 and 'a' or 'c' return named[name]",
  "local state = 'idle' for k = 1, i do state = state == 'idle' and 'run' or k > 3 and 'idle' or 'run' end return state == 'run' and 1 or 0",
  "local fs = { function(v) return v + i end, function(v) return v * i end } return fs[i % 2 + 1](3)",
  "return getmetatable(shapes[i % 3 + 1]) == Ball and 1 or 0",
  "return things[i % 4 + 1].kind == things[i % 3 + 1].kind and 1 or 0",
}

idioms.closures = {
  "local s = 0 local function add(v) s = s + v end for k = 1, i do add(k) end return s",
  "return times(i)(3)",
  "local s = 0 for k in upto(i) do s = s + k end return s",
  "local s = 0 for k, square in step, i, 0 do s = s + k * square end return s",
  "local s = 0 for a in upto(i) do for b in upto(a) do s = s + a * b if b == 3 then break end end end return s",
  "local a, b = upto(i), upto(2) a() return (a() or 0) + (b() or 0) * 10",
  "local function pair() local c = i return function() c = c + 1 end, function() return c end end local up, get = pair() up() up() return get()",
  "local f do local k = i f = function() k = k + 1 return k end end return f() + f()",
  "local function compose(f, g) return function(v) return f(g(v)) end end return compose(times(i), times(2))(5)",
  "local f = times(1) for k = 1, i do f = times(k) end return f(2)",
  "local fs = {} for k = 1, 3 do fs[k] = function() return k * i end end return fs[1]() + fs[i % 3 + 1]()",
  "local function each(f) for k = 1, i do f(k) end end local best = 0 each(function(k) if k % 3 == 0 then best = k end end) return best",
  "local function count(...) return select('#', ...) end local v = upto(i - 4)() return count(1, v) + (v or 0)",
  "local it = upto(i) local same = it it() return same() or -1",
}

idioms["scratch lists"] = {
  "local t = {} for k = 1, n do t[k] = k * i end return t[i] + t[n] + #t",
  "local t = {} for k = 1, 100 do t[k] = k / 4 end return t[i * 11]",
  "local t = {} for k = 1, i do table.insert(t, k * k) end return digits(t)",
  "local t = {} for k = 1, i do table.insert(t, 1, k) end table.insert(t, #t + 1, 0) return digits(t)",
  "local t = { 1, 2, 3, 4, 5, 6, 7, 8, 9 } local v = table.remove(t, i) return v * 1000 + table.remove(t) + digits(t)",
  "local t = {} for k = 1, 7 * i do t[#t + 1] = k * 37 % 23 end table.sort(t) return digits(t)",
  "local t = { i, 5, 9 - i } table.sort(t, function(a, b) return a > b end) return digits(t)",
  "local t = {} for k = 1, i do t[k] = { key = k * 5 % 11, v = k } end table.sort(t, function(a, b) return a.key < b.key end) return t[1].v + 10 * t[#t].v",
  "local t = table.move({ 1, 2, 3 }, 1, 3, 2) return digits(table.move(t, 2, i % 3 + 2, 1, {}))",
  "local function f(...) local s = 0 for k = 1, select('#', ...) do s = 2 * s + select(k, ...) end return s end return f(i, 2, 3)",
  "local t = table.pack(i, nil, 3) return t.n + t[1] + (t[2] or 7)",
  "local t = {} for k = 1, 30 do local b = k * i % 7 t[b] = (t[b] or 0) + 1 end local s = 0 for k, v in pairs(t) do s = s + k * v * v end return s",
  "local t, s = { i }, 0 while #t > 0 do local v = table.remove(t) s = s + 1 if v > 1 then t[#t + 1] = math.floor(v / 2) t[#t + 1] = math.ceil(v / 2) end end return s",
  "local old = { 1 } for r = 1, i do local new = {} for k = 1, r + 1 do new[k] = (old[k - 1] or 0) + (old[k] or 0) end old = new end return digits(old)",
  "local s = setmetatable({ items = {} }, Stack) for k = 1, i do s:push(k) end s:pop() return (s:pop() or -1) + #s.items",
  "local a, b = {}, {} for k = 1, i do table.insert(k % 2 == 0 and a or b, k) end return digits(a) * 7 + digits(b)",
  "local t = { 1, 2 } for k = 3, i do t[k] = t[k - 1] + t[k - 2] end return digits(t)",
  "local t = { size = 3 } for k = 1, i do t[k] = k end t[#t] = nil return #t + t.size + (t[i] or 50)",
}

idioms["second names"] = {
  "local ps = { { x = 1 }, { x = 2 }, { x = 3 } } local p = ps[i % 3 + 1] p.x = 9 return ps[1].x * 100 + ps[2].x * 10 + ps[3].x",
  "local a, b = { 1 }, { 2 } local c = i > 4 and a or b c[1] = 5 return a[1] * 10 + b[1]",
  "local a, b = { 1 }, { 2 } local c = i > 4 and a or b a[1] = 5 return c[1]",
  "local t = { { 1 }, { 2 } } local r = t[i % 2 + 1] t[1][1] = 5 return r[1]",
  "local a, b = { 1 }, { 0 } for _ = 1, i - 3 do b[1] = b[1] + 2 b = a end return a[1] * 100 + b[1]",
  "local a, b = { v = 1 }, { v = 2 } for k = 1, i do a.v = a.v * 2 + b.v a, b = b, a end return a.v - b.v",
  "local ps = {} for k = 1, i do ps[k] = { x = k } end local p = ps[math.ceil(i / 2)] p.x = 99 local s = 0 for _, q in ipairs(ps) do s = s * 3 + q.x end return s",
  "local ps = {} for k = 1, i do ps[k] = { x = k } end for _, p in ipairs(ps) do p.x = p.x * 2 end return ps[i].x + ps[1].x",
  "local ps = { { v = 3 }, { v = i }, { v = 5 } } local best = ps[1] for _, p in ipairs(ps) do if p.v > best.v then best = p end end best.v = 0 return ps[1].v + ps[2].v * 10 + ps[3].v * 100",
  "local a, b = {}, {} local c = i > 4 and a or b return (c == a and 1 or 0) + (c ~= b and 10 or 0)",
  "local t = { { at = { y = 1 } }, { at = { y = 2 } } } t[i % 2 + 1].at.y = 7 return t[1].at.y * 10 + t[2].at.y",
}

idioms.rows = {
  "m[i] = { i, 2 * i, 3 } return m[i][1] + m[i][2] * 10 + m[i][3] * 100",
  "m[i] = grid[10 - i] return m[i][1] + m[i][3]",
  "local a, b = table.unpack(grid[i]) return a * 100 + b",
  "local a, b, c, d = table.unpack(grid[i]) return a + b + c + (d or 0.5)",
  "local s = 0 for k, v in pairs(grid[i]) do s = s + k * v end return s",
  "return math.max(table.unpack(grid[i]))",
  "local t = { table.unpack(grid[i], 2, 3) } return t[1] - t[2] + #t",
  "local t = {} for k = 1, 3 do table.insert(t, 1, grid[i][k]) end m[i] = t return m[i][1]",
}

idioms.messages = {
  "return assert(x[i], string.format('bad %d', i))",
  "assert(i > 0, ('%5.2f and %s'):format(x[i], i)) return i",
}

return idioms

-- Writes random Lua functions that a kernel must run exactly as the interpreter does. A variable
-- keeps one type, nothing raises, and only correctly rounded float operations appear.
-- It runs on every Lua that the module is built for, and writes what that Lua has.
local Generator = {}
Generator.__index = Generator

local IS_LUAJIT = _VERSION == "Lua 5.1"

-- What the functions can see. Each takes (wide, word, byte, item, x, y), and gives two numbers.
local PRELUDE = [[
local data, list, small, large, scale = ...
local abs, floor, ceil, min, max = math.abs, math.floor, math.ceil, math.min, math.max
local unpack = table.unpack or unpack
local function wrap(n) return n % 2147483647 - 1000 end
local Pair = {}
Pair.__index = Pair
local function pair(n, f) return setmetatable({ n = n, f = f }, Pair) end
function Pair.__add(a, b) return pair(a.n + b.n, a.f + b.f) end
function Pair.__unm(a) return pair(-a.n, -a.f) end
function Pair.__lt(a, b) return a.n < b.n end
function Pair:sum() return self.n + self.f end
function Pair:bump(by) self.n = self.n + by end
local origin = pair(3, 0.25)
local function tame(f) if f > -1e15 and f < 1e15 then return f end return 0.5 end
local function sorted(a, b) if a < b then return a, b end return b, a end
local function even(n) if n % 2 == 0 then return floor(n / 2) end end
local sparse, named = { [0] = 5, [2] = -1, [9] = 0x10000000000, [-4] = 3 }, { a = 3, b = -8, c = 0x200000000 }
local things = { { kind = "ball", r = 2 }, { kind = "box", w = -3 }, { kind = "ball", r = 0x800000000 } }
local function times(k) return function(n) return n * k end end
local steps = { abs, function(n) return n + 1 end, times(3), times(-5) }
local function upto(n) local k = 0 return function() k = k + 1 if k <= n then return k end end end
local function total(...)
  local sum = select("#", ...)
  for _, n in ipairs { ... } do sum = sum + n end
  return sum
end
]]

-- In a pattern, I, F, B, O and P after a `$` stand for an integer, a float, a boolean, an integer
-- that may be nil or false, and a pair; `$k` is a small constant above 0.
local function choices(text)
  local list = {}
  for choice in text:gmatch "%s*([^;]*[^;%s])" do
    local is_newer = choice:find "[&|]"
      or choice:find "~[^=]"
      or choice:find "//"
      or choice:find "<<"
      or choice:find ">>"
      or choice:find "math%.m..integer"
      or choice:find "tointeger"
      or choice:find "%.ult"
      or choice:find "%.pack"
      or choice:find "0x9e37"
    local never_ends = _VERSION == "Lua 5.3" and choice:find "^for k@ = math.maxinteger"
    list[#list + 1] = not (IS_LUAJIT and is_newer or never_ends) and choice or nil
  end
  return list
end

local LEAVES = {
  I = choices [[wide; word; byte; item; small; large; #data; #list; 0; 1; 2; -1; 7; -13; 255; 1000;
    65536; 0x7fffffff; 0x80000000; -0x80000000; 0xffffffff; 0x9e3779b97f4a7c15; math.maxinteger;
    math.mininteger; word; byte; item; origin.n]],
  F = choices "x; y; x; y; scale; 0.0; 1.0; -1.5; 0.1; 3.0; 1e10; 2^53; 2^63; -2^63; math.pi; origin.f",
  B = choices "true; false; (item > 3); (x < y); (byte % 2 == 0)",
  O = choices "nil; false; even(byte); even(word)",
  P = choices "pair(item, x); pair(word, y); (-origin)",
}

local BRANCHES = {
  I = choices [[($I + $I); ($I - $I); ($I * $I); ($I + $k); ($I - $k); ($I * $k); ($I // $k);
    ($I % $k); ($I // -$k); ($I % -$k); ($I // ($I | 1)); ($I % ($I | 1)); ($I & $I); ($I | $I);
    ($I ~ $I); (~$I); (- $I); ($I << $k); ($I >> $k); ($I << $I); ($I >> ($I % 140 - 70));
    ($k << ($I & 63)); ($I >> ($I & 31)); (($I * $I + $I) & 0xffffffff); ($I & 0xff);
    ((($I << $k) ~ $I) & 0xffff); abs($I); min($I, $I); max($I, $I, $I); floor(tame($F));
    ceil(tame($F)); floor(word / $k); ceil(($I % 1000 - 500) / ($I % 9 + 1));
    math.fmod($I, $I | 1); ($B and $I or $I); ($O or $I); data[$I % #data + 1];
    list[$I % #list + 1].n; ({ $I, $I, $I })[$I % 3 + 1]; (sorted($I, $I));
    select(2, sorted($I, $I)); total($I, $I); $P.n; ((tame($F) // 1) | 0); steps[$I % 4 + 1]($I);
    times($I)($I); named[$B and "a" or "c"]; (table.pack($I, $I).n); ($B and min or max)($I, $I)]],
  F = choices [[($F + $F); ($F - $F); ($F * $F); ($F / $F); ($F + $I); ($I - $F); ($I * $F);
    ($I / $I); ($F // $F); (tame($F) % (abs(tame($F)) + 0.25)); (tame($F) % -2.5); (- $F);
    (($F) ^ 2); math.sqrt(abs($F)); abs($F); min($F, $F); max($F, $F); math.fmod(tame($F), 3);
    select(2, math.modf(tame($F))); ($B and $F or $F); $P:sum(); $P.f; list[$I % #list + 1].f]],
  B = choices [[($I < $I); ($I <= $I); ($I == $I); ($I ~= $k); ($I > $k); ($F < $F); ($F >= $F);
    ($F == $F); ($I < $F); ($F <= $I); ($I == $F); ($I >= $F); ($F < $I); (not $B); ($B and $B);
    ($B or $B); ($B == $B); math.ult($I, $I); (not $O); ($O == nil); (($O or false) == ($O or nil)); ($P < $P);
    (things[$I % 3 + 1].kind == "ball"); (data[$I % 8] == nil)]],
  O = choices [[even($I); ($B and $I); ($O and $I); ($O or $O); math.tointeger($F);
    list[$I % #list + 1].maybe; ($B and $O or nil); data[$I]; data[$I % 9 - 2]; sparse[$I % 16 - 5];
    things[$I % 3 + 1].r; (list[$I % 5] or origin).maybe; ({ $I, $I })[$I % 4] ]],
  P = choices "pair($I, $F); ($P + $P); (- $P); (origin + $P); (-($B and $P or origin))",
}

-- On LuaJIT products round, and are then brought back to where the bit library is defined. A whole
-- number has no negative zero in a kernel, so none is made.
if IS_LUAJIT then
  BRANCHES.I = choices [[($I + $I); ($I - $I); wrap($I * $I); ($I + $k); ($I - $k); wrap($I * $k);
    floor($I / $k); ($I % $k); ($I % -$k); ($I % bit.bor($I, 1)); bit.band($I, $I); bit.bor($I, $I, $I);
    bit.bxor($I, $I); bit.bnot($I); (0 - $I); bit.lshift($I, $k); bit.rshift($I, $k);
    bit.lshift($I, $I); bit.rshift($I, $I); bit.arshift($I, $I); bit.rol($I, $I); bit.ror($I, $k);
    bit.bswap($I); bit.tobit(tame($F)); bit.band(byte * $k + item, 0xffff); abs($I); min($I, $I);
    max($I, $I, $I); wrap(floor(tame($F))); wrap(ceil(tame($F))); (math.fmod($I, bit.bor($I, 1)) + 0);
    ($B and $I or $I); ($O or $I); data[$I % #data + 1]; list[$I % #list + 1].n;
    ({ $I, $I, $I })[$I % 3 + 1]; (sorted($I, $I)); select(2, sorted($I, $I)); total($I, $I); $P.n;
    wrap(steps[$I % 4 + 1]($I)); wrap(times($I)($I)); named[$B and "a" or "c"];
    ($B and min or max)($I, $I); wrap(math.pow(byte, 2))]]
end

-- `$S` is a block; `$i`, `$f`, `$b`, `$o` and `$p` are variables; `@` is a number for new names,
-- and `{...}` after `$S` declares those that the block can read.
local SIMPLE = choices [[$i = $I; $i = $I; $i = $i + $I; $f = $F; $f = $f * 0.5 + $F; $b = $B;
  $o = $O; $p = -$P; $i, $i = $i, $i; $i, $i = sorted($I, $I); $p.n = $I; $p.f = $F; $p:bump($I);
  row[$I % 3 + 1] = $I; do ($B and p1 or p2).n = $I end; $i, $i = unpack(row);
  assert($I, string.format("bad %d", $I)); $i = $i - row[$I % 3 + 1]; if $B and $B then return $I, $F end]]

local COMPOUND = choices [[if $B then $S end; if $B then $S else $S end;
  if $O then $S elseif $B then $S else $S end;
  do local v@ = $I if v@ > 5 and v@ < 0x7fffffff then $S{I v@} end end;
  do local v@ = $O if v@ then $S{I v@} end end;
  for k@ = 1, $I % 5 do $S{I k@} end;
  for k@ = $I % 7, -3, -2 do $S{I k@} if $B then break end end;
  do local s@ = $I % 7 - 3 if s@ ~= 0 then for k@ = byte % 5, $I % 9 - 2, s@ do $S{I k@} end end end;
  for k@ = math.maxinteger - byte % 4, math.maxinteger, $k do $S{I k@} end;
  for k@ = 0x7ffffffd, 0x7ffffffe + item % 3 do $S{I k@} end;
  for k@ = 0.5, tame($F) % 3, 0.75 do $S{F k@} end;
  for k@ = 1, tame($F) % 4 do $S{I k@} end;
  for k@, e@ in ipairs(list) do $i = $i + e@.n * k@ $S{I k@} end;
  do local n@ = 0 while n@ < 4 and $B do n@ = n@ + 1 $S{I n@} end end;
  do local n@ = byte % 4 repeat n@ = n@ - 1 do $S{I n@} end until n@ <= 0 or $B end;
  for k@ = 1, 3 do if $B then goto skip@ end do $S{I k@} end ::skip@:: end;
  do local n@ = 0 ::again@:: do $S{I n@} end n@ = n@ + 1 if n@ < 3 and $B then goto again@ end end;
  do local n@ = 0 if item % 2 == 0 then goto middle@ end ::top@:: do $S end ::middle@:: n@ = n@ + 1
    if n@ < 3 then goto top@ end end;
  do local t@ = {} for k@ = 1, 2 do t@[k@] = { $I + k@ } $S{I k@} end $i = t@[$I % 2 + 1][1] end;
  do local s@ = 0 for _ = 0, item % 3 do s@ = s@ + $F end $f = s@ end;
  do local function g@(v@) return v@ + $I, $F end $i = $I $i, $f = g@($I) end;
  do local s@ = 0 local function add@(v@) s@ = s@ * 3 + v@ end add@($I) $S add@($I) $i = s@ end;
  for k@ in upto($I % 4) do $S{I k@} end;
  for _, v@ in pairs(named) do i1 = i1 - v@ end;
  for k@, v@ in pairs(sparse) do i2 = i2 + k@ * v@ end;
  do local t@ = {} for k@ = 1, $I % 6 do t@[k@] = $I $S{I k@} end $o = t@[$I % 7] $i = #t@ end;
  do local t@ = { $I } for _ = 1, byte % 5 do table.insert(t@, $I % #t@ + 1, $I) end
    if $B then table.sort(t@) end $i = table.remove(t@, $I % #t@ + 1) $o = t@[#t@] end;
  do local t@ = { { n = $I }, { n = $I } } local a@ = t@[$I % 2 + 1] $S a@.n = $I $i = t@[1].n - t@[2].n - t@[2].n end]]

local VARIABLES = { I = { "i1", "i2", "i3" }, F = { "f1", "f2" }, B = { "b1" }, O = { "o1" } }
VARIABLES.P = { "p1", "p2" }

-- Two of Lehmer's generators, which are exact in doubles, so that a seed means the same everywhere.
function Generator:below(count)
  self.state, self.other = self.state * 48271 % 2147483647, self.other * 40692 % 2147483399
  return (self.state + self.other) % 2147483629 % count
end

function Generator:pick(list)
  return list[self:below(#list) + 1]
end

function Generator:expression(kind, depth)
  if depth > 0 and self:below(5) > 0 then
    return self:fill(self:pick(BRANCHES[kind]), depth - 1)
  end
  return self:pick(self:below(2) == 0 and self.visible[kind] or LEAVES[kind])
end

function Generator:block(nesting, declared)
  local kind, name = declared:match "(%u) (%w+)"
  local lines, visible = {}, self.visible[kind] or {}
  table.move({ name, name }, 1, 2, #visible + 1, visible)
  for index = 1, nesting == 0 and 5 or 1 + self:below(2) do
    local compound = nesting < 2 and self:below(nesting + 2) == 0
    self.names = self.names + 1
    local pattern = self:pick(compound and COMPOUND or SIMPLE):gsub("@", self.names)
    lines[index] = self:fill(pattern, 2, nesting + 1) .. ";"
  end
  for _ = 1, name and 2 or 0 do
    table.remove(visible)
  end
  return "\n" .. table.concat(lines, "\n") .. "\n"
end

function Generator:fill(pattern, depth, nesting)
  local text = pattern:gsub("%$S%f[^S{]", "$S{}"):gsub("%$([^S])", "$%1{}")
  return (
    text:gsub("%$(%a)(%b{})", function(letter, declared)
      if letter == "S" then
        return self:block(nesting, declared)
      elseif letter == "k" then
        return self:pick { 1, 2, 3, 4, 5, 8, 10, 16, 31, 32, 33, 63, 64, 100 }
      elseif letter:find "%l" then
        return self:pick(VARIABLES[letter:upper()])
      end
      return "(" .. self:expression(letter, depth) .. ")"
    end)
  )
end

local generator = {}

function generator.one(seed)
  local self = setmetatable(
    { state = seed + 7919, other = seed % 65521 * (seed % 32749) + 104729, names = 0, visible = {} },
    Generator
  )
  for kind, names in pairs(VARIABLES) do
    self.visible[kind] = { names[1], names[2], names[3] }
  end
  return ([[
function(wide, word, byte, item, x, y) -- seed %d
local i1, i2, i3, f1, f2, b1, o1 = byte, word, 1, x, 2.0, item < 5, nil
local p1, p2, row = pair(1, y), pair(wide, 0.5), { 1, item, 3 }
%s
return ((((i1 * 31 + i2) * 31 + i3) * 31 + p1.n) * 31 + p2.n) * 31 + row[1] + row[2] * 3
  + row[3] * 5 + (b1 and 7 or 0) + (o1 or o1 == nil and 11 or 13), tame(f1) + tame(f2) / 3
  + tame(p1.f) / 5 + tame(p2.f) / 7
end]]):format(seed, self:block(0, ""))
end

-- A chunk that takes (data, list, small, large, scale), and gives a kernel's function. That calls
-- each of the functions on its item's inputs, and stores the results in one row for each.
function generator.batch(first, count)
  local lines = { PRELUDE, "local functions = {}" }
  local calls = {}
  for row = 1, count do
    lines[#lines + 1] = ("functions[%d] = %s"):format(row, generator.one(first + row - 1))
    local call = "integers[%d][i], floats[%d][i] = functions[%d](wide, word, byte, i, x, y)"
    calls[row] = call:format(row, row, row)
  end
  lines[#lines + 1] = [[
return function(i, wides, words, bytes, xs, ys, integers, floats)
local wide, word, byte, x, y = wides[i], words[i], bytes[i], xs[i], ys[i] ]]
  return table.concat(lines, "\n") .. "\n" .. table.concat(calls, "\n") .. "\nend"
end

return generator

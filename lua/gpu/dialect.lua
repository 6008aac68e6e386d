-- Rewrites a file of lua/gpu/array/ for LuaJIT, which has no `//` and no bitwise operators. Each
-- becomes a call of a function of src/lua/planner/lacking.c. Every token stays on its line.

local dialect = {}

local UNARY_PRIORITY = 12
local UNARY = { ["not"] = true, ["-"] = true, ["#"] = true, ["~"] = true }
local EVENTS =
  { ["//"] = "idiv", ["&"] = "band", ["|"] = "bor", ["~"] = "bxor", ["<<"] = "shl", [">>"] = "shr" }
local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}", ["function"] = "end" }
CLOSERS["do"], CLOSERS["if"] = "end", "end"

-- As in section 3.4.8 of Lua's manual.
local PRIORITIES = {}
for priority, symbols in pairs({
  "or",
  "and",
  "< > <= >= ~= ==",
  "|",
  "~",
  "&",
  "<< >>",
  [9] = "..",
  [10] = "+ -",
  [11] = "* / // %",
  [14] = "^",
}) do
  for symbol in symbols:gmatch("%S+") do
    PRIORITIES[symbol] = priority
  end
end

local STATEMENT_WORDS = {}
for word in
  ("break do else elseif end for goto if in local repeat return then until while"):gmatch("%a+")
do
  STATEMENT_WORDS[word] = true
end

local PATTERNS = { "^[%a_][%w_]*", "^0[xX][%x.]+[pP][-+]%d+", "^%d[%d.]*[eE][-+]%d+", "^%d[%w.]*" }
table.move({ "^%.%.?%.?", "^[=~<>]=", "^<<", "^>>", "^//", "^::", "^." }, 1, 7, 5, PATTERNS)

---@param source string
---@param first integer
---@return integer last position of the token that starts there
local function find_end(source, first)
  local level, quote = source:match("^%[(=*)%[", first), source:match("^[\"']", first)
  if level then
    return (select(2, source:find("]" .. level .. "]", first, true)))
  elseif quote then
    local last = first - 1
    repeat
      last = source:find("[\\" .. quote .. "]", last + 2) --[[@as integer]]
    until source:sub(last, last) == quote
    return last
  end
  local last
  for _, pattern in ipairs(PATTERNS) do
    last = last or select(2, source:find(pattern, first))
  end
  return last
end

---@param source string
---@return string[] tokens
---@return string[] pieces the space before each token, then the token
local function split(source)
  local tokens, pieces, from, position = {}, {}, 1, source:find("%S")
  while position do
    local last
    if source:find("^%-%-%[=*%[", position) then
      last = find_end(source, position + 2)
    elseif source:find("^%-%-", position) then
      last = source:find("\n", position, true) or #source
    else
      last = find_end(source, position)
      tokens[#tokens + 1] = source:sub(position, last)
      pieces[#pieces + 1], pieces[#pieces + 2] = source:sub(from, position - 1), tokens[#tokens]
      from = last + 1
    end
    position = source:find("%S", last + 1)
  end
  return tokens, pieces
end

---@param source string in Lua 5.4, with no attributes
---@return string
function dialect.rewrite(source)
  local tokens, pieces = split(source)
  local position = 1
  local expression ---@type fun(limit: integer)

  ---@param first integer
  ---@param event string
  local function wrap(first, event)
    pieces[2 * first] = ("math.__%s(%s"):format(event, pieces[2 * first])
    pieces[2 * position - 2] = pieces[2 * position - 2] .. (event == "bnot" and ", 0)" or ")")
  end

  ---Statements need no parsing: it is enough to find the expressions among their tokens.
  ---@param closer? string
  local function skip_to(closer)
    while tokens[position] ~= closer do
      local token = tokens[position]
      if STATEMENT_WORDS[token] or token == "::" or token:find("^[=,;]$") then
        position = position + 1
        if CLOSERS[token] then
          skip_to(CLOSERS[token])
        end
      else
        expression(0)
      end
    end
    position = position + 1
  end

  local function operand()
    local token = tokens[position]
    local has_suffixes = token == "(" or token:find("^[%a_]") and token ~= "function"
    repeat
      token, position = tokens[position], position + 1
      if CLOSERS[token] then
        skip_to(CLOSERS[token])
      elseif token == "." or token == ":" then
        position = position + 1
      end
    until not has_suffixes
      or not (tokens[position] or ""):find("^[%[({\"'.:]")
      or tokens[position]:find("^[.:][.:]")
  end

  ---@param limit integer
  function expression(limit)
    local first = position
    if UNARY[tokens[first]] then
      position = position + 1
      expression(UNARY_PRIORITY)
      if tokens[first] == "~" then
        pieces[2 * first] = ""
        wrap(first, "bnot")
      end
    else
      operand()
    end
    while (PRIORITIES[tokens[position]] or 0) > limit do
      local place, symbol = position, tokens[position]
      position = position + 1
      expression(PRIORITIES[symbol] - ((symbol == ".." or symbol == "^") and 1 or 0))
      if EVENTS[symbol] then
        pieces[2 * place] = ","
        wrap(first, EVENTS[symbol])
      end
    end
  end

  skip_to(nil)
  return table.concat(pieces)
end

return dialect

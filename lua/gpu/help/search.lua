-- Finds the entries that a user means by a name.

local search = {}

local MOST_SUGGESTIONS = 6

---What does the work of names that NumPy and Lua's `math` have taught people to look for.
local INSTEAD = {
  ["gpu.buffer"] = "array zeros",
  ["gpu.range"] = "arange linspace",
  ["gpu.normal"] = "randn",
  ["gpu.sync"] = "synchronize",
  ["buffer:fill"] = "ones full",
  ["buffer:clone"] = "copy",
  ["buffer:convert"] = "astype cast",
  ["buffer:totable"] = "tolist",
  ["buffer:sub"] = "slice",
  ["buffer:reshape"] = "flatten ravel",
  ["buffer:reduce"] = "prod",
  ["buffer:fft"] = "fft2 fftn",
  ["buffer:show"] = "imshow plot",
  ["gpu.save"] = "savez",
  ["gpu.math.clamp"] = "clip",
  ["gpu.math.min"] = "minimum",
  ["gpu.math.max"] = "maximum relu",
  ["gpu.math.atan"] = "arctan arctan2 atan2",
  ["gpu.math.round"] = "rint",
}

---@param name string
---@return string owner
---@return string separator
---@return string word
local function split(name)
  local word = name:reverse():match("^[^.:]*"):reverse()
  local before = name:sub(1, #name - #word)
  return before:sub(1, -2), before:sub(-1), word
end

---The tests of a name, from the strictest. "b:sum" may stand for "buffer:sum", and so may "x:sum".
---@param query string
---@return (fun(name: string): boolean)[]
local function tests_for(query)
  local owner, separator, word = split(query:lower())
  local function same_word(name)
    return select(3, split(name:lower())) == word
  end
  local function same_kind(name)
    return same_word(name) and select(2, split(name)) == separator
  end
  local function same_owner(name)
    return same_kind(name) and ("." .. split(name)):find("." .. owner, 1, true) ~= nil
  end
  local function same_name(name)
    return name == query or name == "gpu." .. query and query:find "[%u.]" ~= nil
  end
  return { same_name, same_owner, same_kind, same_word }
end

---@param entries gpu.help.Entry[]
---@param query string
---@return gpu.help.Entry[] found or else the classes with a field of that name
function search.find(entries, query)
  local found = {}
  for _, matches in ipairs(tests_for(query)) do
    for _, entry in ipairs(entries) do
      if matches(entry.name) or entry.method and matches(entry.method) then
        found[#found + 1] = entry
      end
    end
    if found[1] then
      return found
    end
  end
  local _, _, word = split(query)
  for _, entry in ipairs(entries) do
    for _, field in ipairs(entry.kind == "class" and entry.members or {}) do
      found[#found + 1] = field.name:match "[^?]*" == word and entry or nil
    end
  end
  return found
end

---@param a string
---@param b string
---@return integer edits of one letter that turn one into the other; a swap of two is one edit
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      local best = j
      if i > 0 then
        local change = rows[i - 1][j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
        best = math.min(change, rows[i - 1][j] + 1, rows[i][j - 1] + 1)
      end
      if i > 1 and j > 1 and a:sub(i - 1, i) == b:sub(j - 1, j):reverse() then
        best = math.min(best, rows[i - 2][j - 2] + 1)
      end
      rows[i][j] = best
    end
  end
  return rows[#a][#b]
end

---@param entries gpu.help.Entry[]
---@param query string
---@return string[] names the nearest first
function search.near(entries, query)
  local _, _, wanted = split(query:lower())
  for name, words in pairs(INSTEAD) do
    if (" " .. words .. " "):find(" " .. wanted .. " ", 1, true) then
      return { name }
    end
  end
  local names, edits = {}, {}
  for _, entry in ipairs(entries) do
    local _, _, word = split(entry.name:lower())
    edits[entry.name] = distance(wanted, word)
    if edits[entry.name] <= (#wanted + 1) // 3 or #wanted > 2 and word:find(wanted, 1, true) then
      names[#names + 1] = entry.name
    end
  end
  table.sort(names, function(a, b)
    return edits[a] < edits[b] or edits[a] == edits[b] and a < b
  end)
  return { table.unpack(names, 1, math.min(#names, MOST_SUGGESTIONS)) }
end

return search

-- Reports where the code cannot be read from the bottom up. See docs/architecture.md.
-- usage: lua5.4 scripts/cycles.lua [--calls] FILE...   (paths from the root of the project)
--
-- A unit is a Lua module, or a C file with its header. It depends on what it includes or requires.
-- In each folder, the units and the folders that it holds must have an order in which every
-- dependency points down. With --calls, a C file also depends on each file whose function it names.

-- The layers from the bottom up. Each lists those that it may use.
local LAYERS = {
  ["src/base"] = "",
  ["src/os"] = "src/base",
  ["src/backend"] = "src/base src/os",
  ["src/cluster"] = "src/base src/os",
  ["src/format"] = "src/base src/os",
  ["src/probe"] = "src/base src/os src/backend",
  ["src/core"] = "src/base src/os src/backend",
  ["src/lua"] = "src/base src/os src/backend src/cluster src/format src/core",
  ["lua/gpu"] = "",
}

---@alias cycles.Graph table<string, table<string, string>> why each node depends on another

---@param set table<string, any>
---@return string[]
local function sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param path string
---@return string text the file without its comments
local function read_code(path)
  local file <close> = assert(io.open(path, "rb"))
  local text = "\n" .. file:read "a"
  if path:find "%.lua$" then
    return (text:gsub("\n%s*%-%-[^\n]*", ""))
  end
  return (text:gsub("/%*.-%*/", ""))
end

---@param path string
---@param sources table<string, string> the code of each file
---@return string[] paths the project's files that this one includes or requires
local function named_files(path, sources)
  local found = {}
  local function add(candidate)
    found[#found + 1] = sources[candidate] and candidate or nil
  end
  if path:find "%.lua$" then
    for name, rest in sources[path]:gmatch "%f[%w_]require[%s(]*[\"']([%w_.]+)[\"'] ?(%.?%.?)" do
      local stem = "lua/" .. name:gsub("%.", "/")
      add(stem .. ".lua")
      add(stem .. "/init.lua")
      -- A name that is computed may be any that starts so.
      for other in pairs(rest == ".." and sources or {}) do
        if other:sub(1, #stem) == stem then
          add(other)
        end
      end
    end
  else
    for name in sources[path]:gmatch '\n%s*#%s*include%s*"([^"]+)"' do
      add("src/" .. name)
      add(path:match ".*/" .. name)
    end
  end
  return found
end

---@param sources table<string, string>
---@return table<string, string[]> paths the C files that define each function of the project
local function find_definitions(sources)
  local definitions = {}
  for path, code in pairs(sources) do
    if path:find "%.c$" then
      for start, name in code:gmatch "\n([^%s#][^\n(=;]-)%f[%w_](gpu_[%w_]+)%b() {" do
        if not start:find "^static" then
          definitions[name] = definitions[name] or {}
          table.insert(definitions[name], path)
        end
      end
    end
  end
  return definitions
end

---Adds a dependency between the two entries of the deepest folder that holds both files.
---@param graph cycles.Graph
---@param from string
---@param to string
---@param why string
local function depend(graph, from, to, why)
  from, to = from:gsub("%.%w+$", ""), to:gsub("%.%w+$", "")
  local shared = 0
  for slash in from:gmatch "()/" do
    ---@cast slash any
    shared = from:sub(1, slash) == to:sub(1, slash) and slash or shared
  end
  from, to = from:sub(1, from:find("/", shared + 1)), to:sub(1, to:find("/", shared + 1))
  if from ~= to then
    graph[from] = graph[from] or {}
    graph[from][to] = graph[from][to] or why
  end
end

---@param graph cycles.Graph
---@return string[] cycles one for each dependency that closes a ring
local function find_cycles(graph)
  local cycles, trail, place, finished = {}, {}, {}, {}
  local function visit(node)
    place[node] = #trail + 1
    for _, other in ipairs(sorted_keys(graph[node] or {})) do
      trail[#trail + 1] = graph[node][other]
      if place[other] then
        local steps = table.concat(trail, "\n  ", place[other])
        cycles[#cycles + 1] = ("a cycle through %s:\n  %s"):format(other, steps)
      elseif not finished[other] then
        visit(other)
      end
      trail[#trail] = nil
    end
    place[node], finished[node] = nil, true
  end
  for _, node in ipairs(sorted_keys(graph)) do
    if not finished[node] then
      visit(node)
    end
  end
  return cycles
end

local follows_calls = arg[1] == "--calls"
local sources, graph, problems = {}, {}, {}
for _, path in ipairs { table.unpack(arg, follows_calls and 2 or 1) } do
  sources[path] = read_code(path)
end
local definitions = follows_calls and find_definitions(sources) or {}

for _, path in ipairs(sorted_keys(sources)) do
  local layer = path:match "^[^/]+/[^/]+"
  if not LAYERS[layer] then
    problems[#problems + 1] = path .. " is in no layer; add its folder to scripts/cycles.lua"
  end
  for _, other in ipairs(named_files(path, sources)) do
    local why, used = path .. " uses " .. other, other:match "^[^/]+/[^/]+"
    if used ~= layer and not (LAYERS[layer] or used):find(used, 1, true) then
      problems[#problems + 1] = "against the layers: " .. why
    end
    depend(graph, path, other, why)
  end
  for name in (path:find "%.c$" and sources[path] or ""):gmatch "%f[%w_]gpu_[%w_]+" do
    for _, other in ipairs(definitions[name] or {}) do
      depend(graph, path, other, ("%s calls %s of %s"):format(path, name, other))
    end
  end
end

local cycles = find_cycles(graph)
for _, problem in ipairs(table.move(cycles, 1, #cycles, #problems + 1, problems)) do
  print(problem)
end
os.exit(#problems == 0)

-- Reads what `lua_dump` writes, in any Lua that the module is built for.

local shared = require "gpu.compiler.front.shared"

---@param dump string
---@return gpu.compiler.Format
local function find_format(dump)
  local version = dump:match("^\27Lua(.)\0")
  return version == "\x54" and require "gpu.compiler.front.lua54"
    or version == "\x55" and require "gpu.compiler.front.lua55"
    or version == "\x53" and require "gpu.compiler.front.lua53"
    or assert(dump:find("^\27LJ\2"), "another version") and require "gpu.compiler.front.luajit"
end

---@param dump string
---@param place? gpu.compiler.Place
---@return gpu.compiler.Prototype
local function read_dump(dump, place)
  local format = find_format(dump)
  return shared.prototype(format.read(shared.cursor(dump)), format.decode, place)
end

---`load` does not verify a binary chunk, so a function's bytecode may make no sense.
---@param dump string
---@param place? gpu.compiler.Place for every instruction, in place of its own
---@return gpu.compiler.Prototype
return function(dump, place)
  local done, result = pcall(read_dump, dump, place)
  if done then
    return result
  end
  local refusal = { kind = "compile error", message = "the function's bytecode is damaged" }
  error(result == "not enough memory" and result or refusal, 0)
end

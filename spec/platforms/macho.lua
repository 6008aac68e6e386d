-- Reads what the specs need from a 64-bit Mach-O file.
local macho = {}

local MAGIC, HEADER_BYTES = 0xFEEDFACF, 32
local SYMBOL_TABLE, LOAD_LIBRARY, SIGNATURE = 0x2, 0xC, 0x1D
local EXTERNAL, DEFINED = 0x01, 0x0E
-- In place of the number of the library that has a symbol, zig writes 0, and Apple's linker 0xFE.
local NO_LIBRARY = { [0] = true, [0xFE] = true }
local PROCESSORS = { [0x01000007] = "x86_64", [0x0100000C] = "arm64" }

local function read_symbols(file, bytes, position)
  local start, count, names = ("<I4I4I4"):unpack(bytes, position)
  for index = 0, count - 1 do
    local name, kind, _, description = ("<I4BBI2"):unpack(bytes, start + 16 * index + 1)
    local list = kind == EXTERNAL | DEFINED and file.exported
      or kind == EXTERNAL and NO_LIBRARY[description >> 8] and file.unresolved
    if list then
      list[#list + 1] = ("z"):unpack(bytes, names + name + 1)
    end
  end
end

-- Gives the `processor`, whether the file is `signed`, the `libraries` that it loads, the symbols
-- that are `exported`, and those left `unresolved` until it is loaded.
function macho.read(bytes)
  local magic, processor, _, _, commands = ("<I4I4I4I4I4"):unpack(bytes)
  assert(magic == MAGIC, "not a Mach-O file")
  local file = { processor = PROCESSORS[processor], libraries = {}, exported = {}, unresolved = {} }
  local position = HEADER_BYTES + 1
  for _ = 1, commands do
    local command, size, rest = ("<I4I4"):unpack(bytes, position)
    if command == SYMBOL_TABLE then
      read_symbols(file, bytes, rest)
    elseif command == LOAD_LIBRARY then
      local name = ("<I4"):unpack(bytes, rest)
      file.libraries[#file.libraries + 1] = ("z"):unpack(bytes, position + name)
    end
    file.signed = file.signed or command == SIGNATURE
    position = position + size
  end
  return file
end

return macho

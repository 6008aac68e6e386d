-- Picks from a library of device code just what a kernel uses, to keep the vendor's compiler quick.
--
-- The unit is the paragraph. It defines each of the library's names that no earlier paragraph
-- mentions, and depends on the paragraphs that define its other names.

local linker = {}

---@class gpu.linker.Library
---@field pattern string matches the library's names
---@field paragraphs string[]
---@field owners table<string, integer> the paragraph that defines each name

---@param files string[]
---@param pattern string
---@param resource fun(name: string): string
---@return gpu.linker.Library
function linker.load(files, pattern, resource)
  local paragraphs, owners = {}, {}
  for _, file in ipairs(files) do
    local text = resource(file):gsub("\r", ""):gsub(" *//[^\n]*\n", "")
    for paragraph in (text .. "\n"):gmatch("\n*(.-)\n\n") do
      table.insert(paragraphs, paragraph)
      for name in paragraph:gmatch(pattern) do
        owners[name] = owners[name] or #paragraphs
      end
    end
  end
  return { pattern = pattern, paragraphs = paragraphs, owners = owners }
end

---@param library gpu.linker.Library
---@param text string
---@return string[] paragraphs all that the text needs, in the library's order
function linker.select(library, text)
  local needed, selected = {}, {}
  local function visit(user)
    for name in user:gmatch(library.pattern) do
      local owner = library.owners[name]
      if owner and not needed[owner] then
        needed[owner] = true
        visit(library.paragraphs[owner])
      end
    end
  end
  visit(text)
  for position, paragraph in ipairs(library.paragraphs) do
    selected[#selected + 1] = needed[position] and paragraph or nil
  end
  return selected
end

return linker

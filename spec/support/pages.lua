-- Runs the Lua of a page of the manual, and holds what it prints against what the page shows.
local assert = require "luassert"
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

local pages = {}

-- Runs page.lua, and writes what each of its lines prints to printed.lua.
local RUNNER = [[
  gpu = require "gpu"
  local printed <close> = assert(io.open("printed.lua", "w"))
  function print(...)
    local words = table.pack(...)
    for index = 1, words.n do words[index] = tostring(words[index]) end
    printed:write(("[%d] = %q,\n"):format(debug.getinfo(2, "l").currentline, table.concat(words, " ")))
  end
  dofile "page.lua"
  gpu.sync()
]]

-- Gives the lines of a page's Lua, with "" for all others; and the other languages on the page.
function pages.read(page)
  local lines, others, language, before = {}, {}, nil, ""
  local blocks = 0
  for line in scratch.run("cat " .. page):gmatch "(.-)\n" do
    local fence = line:match "^%s*```(%S*)"
    if fence and language then
      language = nil
    elseif fence then
      language = before:find "^%s*<!%-%- not run: .+ %-%->$" and "" or fence
      -- The reference's examples stand alone, and most compile a kernel.
      blocks = blocks + 1
      language = page:find "/reference.md$" and not sweep.takes(blocks, 8) and "" or language
      others[language] = language ~= "lua" and language ~= "" or nil
    end
    lines[#lines + 1], before = language == "lua" and not fence and line or "", line
  end
  return lines, others
end

local function plain(text)
  return (text:gsub("%f[%a]%a+:%d+", "DEVICE"):gsub("%s+", " "):match "^ ?(.-) ?$")
end

function pages.run(folder, page, lines)
  folder:write("page.lua", table.concat(lines, "\n"))
  folder:write("run.lua", RUNNER)
  folder:run "timeout 600 lua5.4 run.lua"
  local printed = assert(load("return {" .. folder:read "printed.lua" .. "}"))()
  for number, line in ipairs(lines) do
    local shown = line:match "%-%->(.*)"
    if shown and not shown:find "^ such as " then
      local place = ("%s:%d"):format(page, number)
      assert.equal(plain(shown), plain(printed[number] or "nothing is printed"), place)
    end
  end
end

return pages

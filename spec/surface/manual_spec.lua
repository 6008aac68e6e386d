-- Runs the code in README.md and docs/. See "The manual's code" in docs/testing.md.
local scratch = require "spec.support.scratch"
local sweep = require "spec.support.sweep"

-- Code in other languages, by page: the spec that runs it, or why none does.
local ELSEWHERE = {
  ["README.md sh"] = "not run: these commands install packages, and start this suite",
  ["docs/command.md sh"] = "not run: it needs jq; spec/doctor/command_spec.lua reads the same JSON",
  ["docs/editors.md json"] = "spec/surface/editor_spec.lua",
  ["docs/embedding.md c"] = "not run: fragments; spec/embedding/package_spec.lua runs whole hosts",
  ["docs/embedding.md sh"] = "spec/embedding/package_spec.lua",
  ["docs/troubleshooting.md sh"] = "spec/doctor/command_spec.lua",
  ["docs/windows.md bat"] = "not run: it needs Windows; scripts/windows gives CMake the same options",
}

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
local function read(page)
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
      language = page == "docs/reference.md" and not sweep.takes(blocks, 8) and "" or language
      others[language] = language ~= "lua" and language ~= "" or nil
    end
    lines[#lines + 1], before = language == "lua" and not fence and line or "", line
  end
  return lines, others
end

local function plain(text)
  return (text:gsub("%f[%a]%a+:%d+", "DEVICE"):gsub("%s+", " "):match "^ ?(.-) ?$")
end

describe("the manual", function()
  local folder = scratch.folder(before_each, after_each)
  local others = {}

  for page in scratch.run("ls README.md docs/*.md"):gmatch "%S+" do
    local lines, languages = read(page)
    for language in pairs(languages) do
      others[page .. " " .. language] = true
    end
    if table.concat(lines) ~= "" then
      it("runs the Lua in " .. page .. ", with the results that it shows", function()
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
      end)
    end
  end

  it("accounts for the code in other languages", function()
    local listed = {}
    for key, where in pairs(ELSEWHERE) do
      listed[key] = where:find "^not run: " ~= nil or select(2, scratch.try("test -f " .. where))
    end
    assert.same(listed, others)
  end)
end)

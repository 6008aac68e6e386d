-- Runs the code in README.md and docs/. See "The manual's code" in docs/testing.md.
local pages = require "spec.support.pages"
local scratch = require "spec.support.scratch"

-- Code in other languages, by page: the spec that runs it, or why none does.
local ELSEWHERE = {
  ["README.md sh"] = "not run: these commands install packages, and start this suite",
  ["docs/command.md sh"] = "not run: it needs jq; spec/doctor/command_spec.lua reads the same JSON",
  ["docs/editors.md json"] = "spec/surface/editor_spec.lua",
  ["docs/embedding.md c"] = "not run: fragments; spec/embedding/package_spec.lua runs whole hosts",
  ["docs/embedding.md sh"] = "spec/embedding/package_spec.lua",
  ["docs/luas.md sh"] = "spec/luas/luajit_spec.lua",
  ["docs/troubleshooting.md sh"] = "spec/doctor/command_spec.lua",
  ["docs/windows.md bat"] = "not run: it needs Windows; scripts/windows gives CMake the same options",
}

describe("the manual", function()
  local folder = scratch.folder(before_each, after_each)
  local others = {}

  for page in scratch.run("ls README.md docs/*.md"):gmatch "%S+" do
    local lines, languages = pages.read(page)
    for language in pairs(languages) do
      others[page .. " " .. language] = true
    end
    if table.concat(lines) ~= "" then
      it("runs the Lua in " .. page .. ", with the results that it shows", function()
        pages.run(folder, page, lines)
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

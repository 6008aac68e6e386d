-- The definitions as an editor sees them, once they are installed.
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local CALLS = [[
local gpu = require "gpu"
local device = assert(gpu.device "cpu")
local x = device:buffer("f32", { 1, 2 })
local m = gpu.random("f32", x.shape)
local total = (2 * x + m // 2 - -x):sum() + #x + x[1] + x.shape[1]
gpu.map("f64", math.exp, x, total):sum(1):fill(0)
gpu.kernel(function() end, { exact = true })({ 4, group = { 2 } }, x)
print(device:kernel("", { defines = { N = 1 } }).params[1].name:upper())
gpu.stream():run(gpu.record(gpu.sync)):since(gpu.event())
gpu.buffer("f31", 1) -- param-type-mismatch
device:random("i32", 1) -- param-type-mismatch
gpu.range("i32", 1) -- missing-parameter
gpu.bufer("f32", 1) -- undefined-field
local _ = (2 * x).smu -- undefined-field
x:t(1) -- redundant-parameter
x:matmul(2) -- param-type-mismatch
x:sum(1):smu() -- undefined-field
gpu.configure { probe = "long" } -- assign-type-mismatch
local loaded = gpu.load "a.npy"
loaded:free() -- need-check-nil
local _ = device:usage().usd -- undefined-field
gpu.event():since(x) -- param-type-mismatch
]]

describe("lua-language-server #build", function()
  local folder = scratch.folder(before_each, after_each)

  it("accepts the examples and right calls, and flags wrong ones", function()
    local path = ("PATH=$PATH:%s/.tools/lint/bin\n"):format(scratch.quote(scratch.root))
    need(select(2, scratch.try(path .. "command -v lua-language-server")), "lua-language-server")
    local build = need(os.getenv "GPU_BUILD", "scripts/test")
    folder:run(("cmake --install %s --prefix prefix"):format(scratch.quote(build)))
    folder:run(("cp -r %s/examples project"):format(scratch.quote(scratch.root)))
    folder:write("project/calls.lua", CALLS)
    local settings = '{ "runtime.version": "Lua 5.4", "workspace.library": ["%s"] }'
    folder:write(
      "project/.luarc.json",
      settings:format(folder:path "prefix/share/lua-gpu/definitions")
    )
    folder:try(
      path
        .. "timeout 600 lua-language-server --check $PWD/project --checklevel Warning "
        .. "--logpath $PWD/logs --metapath $PWD/meta --check_format json --check_out_path $PWD/found.json"
    )

    local expected, found, number = {}, {}, 0
    for line in CALLS:gmatch "(.-)\n" do
      number = number + 1
      expected["calls.lua:" .. number] = line:match "%-%- (%S+)$"
    end
    for file, problems in pairs(require("gpu.json").decode(folder:read "found.json")) do
      for _, problem in ipairs(problems) do
        found[("%s:%d"):format(file:match "[^/]*$", problem.range.start.line + 1)] = problem.code
      end
    end
    assert.same(expected, found)
  end)
end)

local scratch = require "spec.support.scratch"

describe("the check for cycles", function()
  local folder = scratch.folder(before_each, after_each)

  -- Gives what the check says of a project with these files, and whether it passed.
  local function check(files, option)
    local paths = {}
    for path, text in pairs(files) do
      folder:run("mkdir -p " .. path:match ".*/")
      folder:write(path, text)
      paths[#paths + 1] = path
    end
    local script = scratch.quote(scratch.root .. "/scripts/cycles.lua")
    return folder:try(("lua5.4 %s %s %s"):format(script, option or "", table.concat(paths, " ")))
  end

  local function refuses(expected, files, option)
    local output, passed = check(files, option)
    assert.is_false(passed)
    assert.matches(expected, output, 1, true)
  end

  it("passes files that point one way, whatever their comments say", function()
    local output, passed = check {
      ["src/os/low.h"] = '/*\n#include "core/high.h"\n*/',
      ["src/core/high.h"] = '#include "os/low.h"',
      ["src/core/high.c"] = '#include "core/high.h"',
      ["lua/gpu/low.lua"] = '-- require "gpu.high"',
      ["lua/gpu/high.lua"] = 'require "gpu.low"',
    }
    assert.same({ "", true }, { output, passed })
  end)

  it("counts a file and its header as one", function()
    refuses("src/core/a.c uses src/core/b.h\n  src/core/b.c uses src/core/a.h", {
      ["src/core/a.h"] = "",
      ["src/core/a.c"] = '#include "core/b.h"',
      ["src/core/b.h"] = "",
      ["src/core/b.c"] = '#include "core/a.h"',
    })
  end)

  it("finds a ring of requires, late or computed", function()
    refuses("a cycle through lua/gpu/a", {
      ["lua/gpu/a.lua"] = 'return function(name) return require("gpu.rules." .. name) end',
      ["lua/gpu/rules/one.lua"] = 'local b = require "gpu.b"',
      ["lua/gpu/b/init.lua"] = 'require("gpu.a").run()',
    })
  end)

  it("finds a ring of folders whose files form none", function()
    refuses("a cycle through src/core/one/", {
      ["src/core/one/low.h"] = "",
      ["src/core/two/middle.h"] = '#include "core/one/low.h"',
      ["src/core/one/high.c"] = '#include "core/two/middle.h"',
    })
  end)

  it("finds an include of a higher layer", function()
    refuses("against the layers: src/os/a.c uses src/core/b.h", {
      ["src/os/a.c"] = '#include "core/b.h"',
      ["src/core/b.h"] = "",
    })
  end)

  it("finds calls that one shared header hides", function()
    refuses("src/core/b.c calls gpu_a of src/core/a.c", {
      ["src/core/all.h"] = "void gpu_a(void);\nint *gpu_b(int);",
      ["src/core/a.c"] = '#include "core/all.h"\nvoid gpu_a(void) {\n  gpu_b(1);\n}',
      ["src/core/b.c"] = '#include "core/all.h"\nint *gpu_b(int n) {\n  gpu_a();\n}',
    }, "--calls")
  end)
end)

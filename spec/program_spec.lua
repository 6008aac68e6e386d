local check = require "spec.support.check"
local devices = require "spec.support.devices"
local scratch = require "spec.support.scratch"

local raises = check.raises

devices.each(function(device)
  local folder = scratch.folder(before_each, after_each)
  local languages = { opencl = "kernel void f(global int *x)" }
  languages.cuda = device.backend ~= "opencl" and "__global__ void f(int *x)" or nil

  local function result(...)
    local x = device:buffer("i32", 1)
    assert(device:kernel(...))(1, x)
    return x[1]
  end

  for language, head in pairs(languages) do
    describe("a program in " .. language, function()
      it("takes defines and flags", function()
        local defines =
          { A = 1, B = -20, ["F(x)"] = "(x * 100)", ON = true, OFF = false, HALF = 0.5 }
        local source = "#ifdef OFF\n#error\n#endif\n"
          .. head
          .. " { *x = A-B + F(3) + ON / HALF + G; }"
        assert.equal(4323, result(source, { defines = defines, flags = "-D G=4000" }))
      end)

      it("reads a file with a BOM and CRLF, and includes from folders with spaces", function()
        folder:run "mkdir 'é dir' 'more headers'"
        folder:write(
          "é dir/main.k",
          '\239\187\191#include "near.h"\r\n' .. head .. " {\r\n *x = NEAR + \\\r\n FAR; }"
        )
        folder:write("é dir/near.h", '\239\187\191#define NEAR 1\r\n#include "far.h"\r\n')
        folder:write("more headers/far.h", "#define FAR 20\n")
        local code, options =
          { file = folder:path "é dir/main.k" }, { include = folder:path "more headers" }
        assert.equal(21, result(code, options))
        folder:write("more headers/far.h", "#define FAR 30\n")
        assert.equal(31, result(code, options))
      end)

      it("shows a compile error at the file's line, or at the script's", function()
        folder:write("bad.k", head .. " {\n\n *x = missing;\n}")
        local message =
          raises("gpu: compile error: ", device.kernel, device, { file = folder:path "bad.k" })
        assert.matches("bad%.k:3:.*missing", message)
        folder:write(
          "script.lua",
          "-- one\r\nlocal device = ...\r\ndevice:kernel [[\r\n"
            .. head
            .. " {\r\n *x = missing; }]]"
        )
        message =
          raises("script.lua:3: gpu: compile error: ", loadfile(folder:path "script.lua"), device)
        assert.matches("script%.lua:5:.*missing", message)
        raises("kernel:2:", device.kernel, device, head .. " {\n *x = " .. "missing; }")
      end)

      it("follows guards, conditions and comments through includes", function()
        for level = 1, 30 do -- each includes all that come before it
          local lines = {
            level % 2 == 0 and "#pragma once" or ("#ifndef H%d\n#define H%d"):format(level, level),
          }
          for lower = 1, level do
            lines[#lines + 1] = ('#include "%d.h" // it\'s "/*"'):format(lower)
          end
          lines[#lines + 1] = ("enum { V%d = %d }; /* end */"):format(level, level)
          folder:write(
            level .. ".h",
            table.concat(lines, "\n") .. (level % 2 == 0 and "" or "\n#endif")
          )
        end
        folder:write("term.h", "+ TERM")
        local source = '/*\n#include "1.h"\n*/\n#if 0\n#include "2.h"\n#endif\n#include <30.h>\n'
          .. head
          .. ' { *x = V2 + V30\n#define TERM 100\n#include "term.h"\n#include "term.h"\n%s; }'
        local options = { include = folder.location }
        assert.equal(232, result(source:format "", options))
        assert.equal(232, result("#if 1\n" .. source:format "" .. "\n#endif", options))
        raises("kernel:12:", result, source:format "+ missing", options)
      end)

      it("includes a file again unless a guard or a pragma is in force", function()
        folder:write("remark.h", "// no #pragma once here\n+ 1")
        folder:write("skipped.h", "#if 0\n#pragma once\n#endif\n+ 10")
        folder:write("guarded.h", "#ifndef GUARD\n#define GUARD\n+ 100\n#endif")
        folder:write("twin.h", '#ifndef GUARD\n#define GUARD\n#include "inner.h"\n#endif')
        folder:write("inner.h", "#pragma once\n+ 1000")
        local lines = ("remark remark skipped skipped guarded guarded twin inner - guarded")
          :gsub("%a+", '\n#include "%0.h"')
          :gsub("-", "\n#undef GUARD")
        assert.equal(
          1222,
          result(head .. " { *x = 0" .. lines .. "\n; }", {
            include = folder.location,
          })
        )
      end)

      it("sees a change in a header, however its #include is written", function()
        for index, line in ipairs {
          '#/* why */include "%s"',
          '#  \\\ninclude \\\n"%s"',
          '/* a\n b */ #include "%s" /* c\n d */',
          '// a "remark\r#include "%s"\r',
        } do
          local name = index .. ".h"
          folder:write("main.k", line:format(name) .. "\n" .. head .. " { *x = VALUE; }")
          for value = 1, 2 do
            folder:write(name, "// a remark\r#define VALUE " .. value)
            assert.equal(value, result { file = folder:path "main.k" }, line)
          end
        end
      end)

      it("searches beside the includer for a quoted name, then beside the source", function()
        folder:run "mkdir more more/sub"
        folder:write("main.k", '#include "sub/a.h"\n' .. head .. " { *x = B + C + D; }")
        folder:write("more/sub/a.h", '#include "b.h"\n#include <c.h>\n#include "d.h"')
        for index, place in ipairs { "more/sub/", "", "more/" } do
          folder:write(place .. "b.h", "#define B " .. index)
          folder:write(place .. "c.h", "#define C " .. 10 * index)
        end
        folder:write("d.h", "#define D 200")
        folder:write("more/d.h", "#define D 300")
        assert.equal(221, result({ file = folder:path "main.k" }, { include = folder:path "more" }))
      end)

      it("never takes one header with a BOM for another of the same name", function()
        folder:run "mkdir a b"
        for index, name in ipairs { "a", "b" } do
          folder:write(name .. "/outer.h", '#include "inner.h"\n')
          folder:write(name .. "/inner.h", "\239\187\191+ " .. index .. "\n")
        end
        local source = head .. ' { *x = 0\n#include "a/outer.h"\n#include "b/outer.h"\n; }'
        local done, got = pcall(result, source, { include = folder.location })
        if done or language == "opencl" then
          assert.equal(3, got)
        else -- NVRTC can be handed only one text for each name
          check.contains(got, "inner.h:1:")
        end
      end)

      it("tells the language of a file whose lines end in CR", function()
        assert.equal(4, result("// a remark\r" .. head .. " { *x = 4; }\r"))
      end)

      it("says that an included file is UTF-16, unless its branch is skipped", function()
        folder:write("wide.h", "\255\254i\0n\0t\0")
        local source = '#if %d\n#include "wide.h"\n#endif\n' .. head .. " { *x = 4; }"
        local options = { include = folder.location }
        assert.matches("wide.h:1:", raises("save it as UTF-8", result, source:format(1), options))
        assert.equal(4, result(source:format(0), options))
      end)

      it("prints", function()
        local script = ("local d = require('gpu').device(%q) print 'before' d:kernel(%q)(1, nil) d:sync() print 'after'"):format(
          device.id,
          head .. [[ { printf("item %d %.1f\n", 7, 2.5f); }]]
        )
        assert.equal("before\nitem 7 2.5\nafter\n", folder:lua(script))
      end)

      it("takes 16 MiB of source, includes counted, and no more", function()
        raises("16 MiB", device.program, device, head .. (" "):rep(16 << 20))
        local function padded(text, size)
          return text .. "/*" .. (" "):rep(size - #text - 5) .. "*/\n"
        end
        local source, options = '#include "big.h"\n' .. head .. " { *x = BIG; }", {}
        options.include = folder.location
        folder:write("big.h", padded("#define BIG 7\n", 15 << 20))
        assert.equal(7, result(padded(source, 1 << 20), options))
        raises("16 MiB", result, padded(source, (1 << 20) + 1), options)
      end)

      it("includes 64 deep and no deeper", function()
        for depth = 1, 64 do
          folder:write(depth .. ".h", ('#include "%d.h"\n'):format(depth + 1))
        end
        folder:write("65.h", "#define BOTTOM 7\n")
        local source = '#include "%d.h"\n' .. head .. " { *x = BOTTOM; }"
        local options = { include = folder.location }
        assert.equal(7, result(source:format(2), options))
        raises("more than 64 deep", result, source:format(1), options)
      end)
    end)
  end

  it("takes the source for its backend", function()
    local sources =
      { opencl = languages.opencl .. "{ *x = 1; }", cuda = "__global__ void f(int *x) { *x = 2; }" }
    assert.equal(device.backend == "opencl" and 1 or 2, result(sources))
    sources.hip = "__global__ void f(int *x) { *x = 3; }"
    assert.equal(({ opencl = 1, cuda = 2, hip = 3 })[device.backend], result(sources))
    assert.equal(5, result("// not __global__\n" .. languages.opencl .. "{ *x = 5; }"))
  end)

  it("says which kernels there are", function()
    local two = "kernel void a(void) {} kernel void b(void) {}"
    raises("a kernel's name expected; the source has a, b", device.kernel, device, two)
    local program = device:program(two)
    assert.equal("program {a, b}", tostring(program))
    assert.is_string(program.log)
    raises("no kernel is named 'c'", program.kernel, program, "c")
  end)

  it("refuses wrong options, and gives a reason for a missing file", function()
    for _, options in ipairs {
      { nmae = "f" },
      { language = "metal" },
      { defines = { ["a b"] = 1 } },
      { defines = { A = "1\n#error" } },
      { defines = { "A" } },
      { flags = { print } },
      { include = 3 },
      { flags = "-I" },
    } do
      raises("bad argument #3", device.program, device, "", options)
    end
    raises("UTF-16", device.program, device, "k\0e\0")
    raises("unknown key 'metal'", device.program, device, { metal = "" })
    local program, reason = device:program { file = folder:path "absent.cl" }
    assert.is_nil(program)
    assert.matches("absent.cl: No such file", reason)
  end)

  it("says what code can be, and how to name a file", function()
    raises("function, string or table expected, got no value", device.kernel, device)
    raises('a file\'s name; write {file = "my/blur.cl"}', device.kernel, device, "my/blur.cl")
    raises('a file\'s name; write {file = "blur.cu"}', device.program, device, "blur.cu")
    assert.equal("k", device:kernel("kernel void k(global int *x) { *x = 1; } // k.cl").name)
  end)

  it("says that images of one dimension are not supported", function()
    local source = "kernel void f(read_only image1d_t picture) {}"
    assert.matches("image1d_t", raises("gpu: not supported: ", device.kernel, device, source))
  end)

  if device.backend == "opencl" then
    it("says that CUDA C++ is not supported", function()
      raises(
        "gpu: not supported: CUDA and HIP C++ do not run on",
        device.kernel,
        device,
        "__global__ void f() {}"
      )
    end)
  end
end)

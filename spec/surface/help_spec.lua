local check = require "spec.support.check"
local definitions = require "spec.surface.definitions"
local gpu = require "gpu"
local scratch = require "spec.support.scratch"

describe("gpu.help", function()
  local folder = scratch.folder(before_each, after_each)

  local function run(script)
    return folder:lua('local gpu = require "gpu" ' .. script)
  end

  -- What it prints for each of the expressions.
  local function help(...)
    local script = "for _, subject in ipairs { %s } do gpu.help(subject) io.write '\\0' end"
    local texts = {}
    for text in run(script:format(table.concat({ ... }, ", "))):gmatch "([^\0]*)\0" do
      texts[#texts + 1] = text
    end
    assert.equal(select("#", ...), #texts)
    return texts
  end

  local function starts(expected)
    local subjects = {}
    for subject in pairs(expected) do
      subjects[#subjects + 1] = subject
    end
    for index, text in ipairs(help(table.unpack(subjects))) do
      local start = expected[subjects[index]]
      assert.equal(start, text:sub(1, #start), subjects[index])
    end
  end

  it("prints a signature, a description and an example", function()
    local text = help('"sum"')[1]
    check.contains(
      text,
      "buffer:sum() -> number\nbuffer:sum(dimension: integer|gpu.Reducing, ...: integer) -> gpu.Buffer\n"
    )
    check.contains(text, "\n  The sum of all elements.")
    check.contains(text, "\n    print(m:sum(), m:sum(2).shape)")
  end)

  it("lists every function of the module in an index that fits a screen", function()
    local index = run "gpu.help()"
    for name in pairs(gpu) do
      check.contains(index, "gpu." .. name)
    end
    assert.is_true(select(2, index:gsub("\n", "")) <= 40)
  end)

  it("takes names as people type them", function()
    starts {
      ['"b:sum"'] = "buffer:sum(",
      ['"weights:sum()"'] = "buffer:sum(",
      ['"gpu.buffer"'] = "gpu.buffer(",
      ['"buffer"'] = "gpu.buffer(",
      ['"dev:buffer"'] = "gpu.buffer(",
      ['"Buffer"'] = "gpu.Buffer\n",
      ['"b.count"'] = "gpu.Buffer\n",
      ['"p:kernel"'] = "program:kernel(",
      ['"b:map"'] = "buffer:map(",
      ['"x:sigmoid"'] = "gpu.math.sigmoid(",
      ['"atomic.max"'] = "gpu.atomic.max(",
    }
    local both = help('"max"')[1]
    check.contains(both, "buffer:max(")
    check.contains(both, "gpu.atomic.max(")
  end)

  it("takes functions and objects", function()
    starts {
      ["gpu.map"] = "gpu.map(",
      ["gpu.group.barrier"] = "gpu.group.barrier(",
      ["gpu.math.erf"] = "gpu.math.erf(",
      ["gpu.complex(1, 2)"] = "gpu.Complex\n",
      ["gpu.atomic"] = "gpu.atomic\n",
      ["gpu.buffer('u8', 1).argmin"] = "buffer:argmin(",
      ["gpu.buffer('u8', 1)"] = "gpu.Buffer\n",
      ["gpu.device().usage"] = "device:usage(",
      ["gpu.device().range"] = "gpu.range(",
      ["gpu.kernel(function() end)"] = "gpu.LuaKernel\n",
      ["gpu.event().since"] = "event:since(",
      ["gpu.cluster()"] = "gpu.Cluster\n",
      ["gpu.cluster().reduce"] = "cluster:reduce(",
    }
    check.raises("a name, or a function or object of gpu expected, got function", gpu.help, print)
  end)

  it("finds every entry by its name", function()
    local expected = {}
    for name in pairs(definitions.named) do
      expected[("%q"):format(name)] = name
    end
    starts(expected)
  end)

  it("suggests near names", function()
    starts {
      ['"smu"'] = "Nothing is named 'smu'. Near it: buffer:sum.\n",
      ['"gpu.transpos"'] = "Nothing is named 'gpu.transpos'. Near it: buffer:transpose.\n",
      ['"%["'] = "Nothing is named '%['. gpu.help() lists the names.\n",
      ['("z"):rep(1 << 24)'] = "Nothing is named 'zzzz",
    }
  end)

  it("suggests what does the work of a name from NumPy or math", function()
    starts {
      ['"x:clip"'] = "Nothing is named 'x:clip'. Near it: gpu.math.clamp.\n",
      ['"gpu.zeros"'] = "Nothing is named 'gpu.zeros'. Near it: gpu.buffer.\n",
      ['"astype"'] = "Nothing is named 'astype'. Near it: buffer:convert.\n",
    }
  end)

  it("needs none of the script's libraries", function()
    local text =
      run "io, print, string, table = nil; getmetatable('').__index = nil; gpu.help 'fill'"
    check.contains(text, "buffer:fill(value: number|boolean|gpu.Complex)")
  end)
end)

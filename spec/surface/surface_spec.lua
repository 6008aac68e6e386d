-- What scripts and hosts can reach, against what is declared, both ways.
local definitions = require "spec.surface.definitions"
local functions_of = require("gpu.help.describe").functions
local gpu = require "gpu"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local function set(text, pattern)
  local found = {}
  for word in text:gmatch(pattern) do
    found[word] = true
  end
  return found
end

-- Userdata cannot be listed, so each is asked for every word that the source spells.
local WORDS = set(scratch.run "cat src/lua/*.c src/lua/*/*.c lua/gpu/array/*.lua", "[%a_][%w_]*")

local function reachable(object)
  local found = {}
  for key, value in next, type(object) == "table" and object or {} do
    found[key] = value
  end
  for word in
    pairs(pcall(function()
      return object.anything
    end) and WORDS or {})
  do
    found[word] = object[word]
  end
  return found
end

local conforms

local function matches(value, declared)
  local entry, element = definitions.named[declared], declared:match "^([%w.]+)%[%]$"
  if element then
    for _, item in ipairs(type(value) == "table" and value or {}) do
      assert(matches(item, element), declared)
    end
    return type(value) == "table"
  elseif declared:find "^fun" then
    return type(value) == "function"
  elseif declared:find "|" then
    for choice in declared:gmatch "[^|]+" do
      if matches(value, choice) then
        return true
      end
    end
    return false
  elseif entry and entry.kind == "alias" then
    return matches(value, entry.forms[1]:match " = (.*)")
  elseif entry then
    return (type(value) == "table" or type(value) == "userdata") and conforms(value, declared)
  end
  local literal = type(value) == "string" and ("%q"):format(value) or tostring(value)
  return declared == type(value) or declared == math.type(value) or declared == literal
end

function conforms(object, class)
  local entry, found = definitions.named[class], reachable(object)
  for _, name in ipairs(functions_of(entry, definitions.entries)) do
    assert.is_function(found[name], class .. " lacks " .. name)
    found[name] = nil
  end
  for _, field in ipairs(entry.members) do
    local name, optional = field.name:match "^(.-)(%??)$"
    local value = name == "[integer]" and object[1] or found[name]
    value = name == "[table]" and object[{}] or value
    local fits = field.type == "any"
      or value == nil and optional == "?"
      or matches(value, field.type)
    assert(fits, ("%s.%s is %s, not %s"):format(class, name, value, field.type))
    found[name] = nil
  end
  for key in pairs(found) do
    assert(math.type(key) and entry.members[1].name == "[integer]", class .. " also has " .. key)
  end
  return true
end

describe("the surface", function()
  local objects

  lazy_setup(function()
    local buffer = gpu.buffer("f32", 2)
    local program = gpu.program "kernel void f(global float *x, int n) {}"
    local function fill()
      buffer:fill(1)
    end
    objects = {
      ["gpu.Buffer"] = buffer,
      ["gpu.Shape"] = buffer.shape,
      ["gpu.Device"] = gpu.device(),
      ["gpu.Program"] = program,
      ["gpu.Kernel"] = program:kernel "f",
      ["gpu.LuaKernel"] = gpu.kernel(function() end),
      ["gpu.Stream"] = gpu.stream(),
      ["gpu.Event"] = gpu.event(),
      ["gpu.Recording"] = gpu.record(fill),
      ["gpu.Cluster"] = gpu.cluster(),
      ["gpu.Profile"] = gpu.profile(fill),
      ["gpu.Report"] = assert(gpu.doctor { from = "spec/doctor/format-1.json" }),
      ["gpu.Usage"] = gpu.device():usage(),
      ["gpu.Backends"] = gpu.backends(),
      ["gpu.Settings"] = gpu.configure(),
      ["gpu.Complex"] = gpu.complex(1, 2),
      ["gpu.math"] = gpu.math,
      ["gpu.linalg"] = gpu.linalg,
      ["gpu.group"] = gpu.group,
      ["gpu.atomic"] = gpu.atomic,
      ["gpu.gl"] = gpu.gl,
      ["gpu.Texture"] = gpu.texture(buffer:reshape(1, 2)),
    }
  end)

  it("has the module's keys that are defined, and no others", function()
    local defined, real = {}, {}
    for name, entry in pairs(definitions.named) do
      local kind = ({ ["function"] = "function", value = "string", class = "table" })[entry.kind]
      defined[name:match "^gpu%.([%l_][%w_]*)$" or ""] = kind
    end
    for key, value in pairs(gpu) do
      real[key] = type(value)
    end
    defined[""] = nil
    assert.same(defined, real)
    assert.is_nil(getmetatable(gpu))
  end)

  it("has each type's methods and fields as they are defined, and no others", function()
    for class, object in pairs(objects) do
      assert.is_true(conforms(object, class))
    end
    for name, entry in pairs(definitions.named) do
      -- A shared object needs a context, so spec/gl/scenes.lua holds it against its definition.
      assert(
        objects[name] or name == "gpu.Shared" or not entry.receiver,
        "no object stands for " .. name
      )
    end
  end)

  it("has the operators that are defined, and no others", function()
    local plumbing = set("index newindex gc close name metatable tostring pairs eq", "%S+")
    plumbing.lt, plumbing.le = true, true -- they only raise
    for class, object in pairs(objects) do
      local entry, real = definitions.named[class], {}
      for key in pairs(debug.getmetatable(object) or {}) do
        real[key:sub(3)] = not plumbing[key:sub(3)] or nil
      end
      local defined = set(table.concat(entry.operators, " "), "%S+")
      defined.call = entry.forms[1] and true
      assert.same(defined, real, class)
    end
  end)

  it("takes the options that are defined, and no others", function()
    local function known(action, ...)
      local _, message = pcall(action, ...)
      return set(message:match "; expected (.-)%)" or error(message), "[%w_]+")
    end
    local function fields(class)
      local names = {}
      for _, field in ipairs(definitions.named[class].members) do
        names[field.name:match "[%w_]+"] = true
      end
      return names
    end
    local wrong = { unknown = true }
    assert.same(fields "gpu.Settings", known(gpu.configure, wrong))
    assert.same(fields "gpu.LuaOptions", known(gpu.kernel, function() end, wrong))
    assert.same(fields "gpu.Options", known(gpu.kernel, "", wrong))
    assert.same(fields "gpu.TextureOptions", known(gpu.texture, gpu.buffer("u8", 1, 1), wrong))
    for _, name in ipairs { "devices", "doctor" } do
      local inline = definitions.named["gpu." .. name].forms[1]:match "%b{}"
      assert.same(set(inline, "(%a+)%?"), known(gpu[name], wrong))
    end
  end)

  it("defines a device's method as it does the module's function", function()
    local text, tags, count = scratch.run "cat lua/gpu/definitions/*.lua", {}, 0
    for paragraph in text:gsub("fun%(self, ", "fun("):gmatch "(.-)\n\n" do
      local owner, name = paragraph:match "function (%a+)[.:]([%w_]+%b()) end"
      if owner == "gpu" or owner == "device" then
        tags[owner .. " " .. name] =
          paragraph:gsub("%-%-%-[^@][^\n]*\n?", ""):match "^(.*)function "
      end
    end
    for key, method in pairs(tags) do
      local name = key:match "^device (.*)"
      if name and definitions.named["gpu." .. name:match "[%w_]+"] then
        assert.equal(tags["gpu " .. name], method, name)
        count = count + 1
      end
    end
    assert.is_true(count > 0)
  end)

  it("keeps its types' metatables from scripts", function()
    for class, object in pairs(objects) do
      if type(object) == "userdata" or class == "gpu.Device" then
        assert.is_false(getmetatable(object), class)
      end
    end
  end)

  it("exports what luagpu.h declares, and the entry of the lua-gpu command", function()
    need(select(2, scratch.try "command -v nm"), "nm")
    local module = scratch.quote(assert(package.searchpath("gpu", package.cpath)))
    local declared = set(scratch.run "cat include/luagpu.h", "\nLUAGPU_API [^(]-([%w_]+)%(")
    declared.luagpu_command_support = true
    local symbols = scratch.run("nm --dynamic --defined-only " .. module)
    assert.same(declared, set(symbols, " [TDBR] ([%a][%w_]*)\n"))
  end)
end)

describe("docs/reference.md", function()
  it("is what scripts/reference.lua writes", function()
    assert.equal("", (scratch.try "lua5.4 scripts/reference.lua | diff docs/reference.md -"))
  end)
end)

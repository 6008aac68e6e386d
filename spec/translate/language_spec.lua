local devices = require "spec.support.devices"
local need = require "spec.support.need"

local CASES = require "spec.translate.language_cases"

local LACKING_ON_NVIDIA = {
  ["layout attributes"] = "a packed member that can be read; NVIDIA's OpenCL faults",
  ["constants that are rounded once"] = "a constant made from another; NVIDIA's OpenCL refuses",
}

local LACKING_ON_RUSTICL = {
  ["unions and anonymous members"] = "unions of this kind; Rusticl's compiler crashes",
  ["layout attributes"] = "packed structs; Rusticl's compiler crashes",
  ["updates of packed vectors"] = "packed structs; Rusticl lays them out wrongly",
  ["constants that point to constants"] = "an array declared before its size; Rusticl exits",
}

local USING_DOUBLES = {
  ["overloads that fit better than a built-in, or worse"] = true,
  ["constants that are rounded once"] = true,
  ["the predefined macros"] = true,
}

local function lacking(device, case)
  if not device.f64 and USING_DOUBLES[case[1]] then
    return "f64"
  elseif device.driver:find "^rusticl" then
    return LACKING_ON_RUSTICL[case[1]]
  elseif devices.is_intels_cpu(device) then
    return case[1] == "enumerators past int" and "the sizes of C99; Intel's compiler has C23's"
  end
  return device.backend == "opencl" and device.vendor == "NVIDIA" and LACKING_ON_NVIDIA[case[1]]
end

local function program(device)
  local declarations, calls = { "#pragma OPENCL EXTENSION cl_khr_fp64 : enable" }, {}
  for index, case in ipairs(CASES) do
    if not lacking(device, case) then
      local format = "%s\nlong case%d(int one) {\n%s\n}"
      table.insert(declarations, format:format(case[2], index, case[3]))
      table.insert(calls, ("out[%d] = case%d(one);"):format(index - 1, index))
    end
  end
  local kernel = "\nkernel void cases(global long *out, int one) { %s }"
  return table.concat(declarations, "\n") .. kernel:format(table.concat(calls, " "))
end

-- Oclgrind cannot load a program that has a packed constant, or a constant that holds an address.
local function can_load(device)
  return not device.name:find "Oclgrind"
end

devices.each(function(device)
  describe("OpenCL C", function()
    local results

    local function run()
      local out = device:buffer("i64", #CASES)
      device:kernel(program(device))(1, out, 1)
      return out:totable()
    end

    for index, case in ipairs(CASES) do
      it("has " .. case[1], function()
        need(not lacking(device, case), lacking(device, case), true)
        results = results or run()
        assert.equal(case[4], results[index])
      end)
    end
  end)
end, can_load)

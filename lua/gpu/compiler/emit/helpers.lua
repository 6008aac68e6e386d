-- What comes before a generated kernel: its pragmas, and the paragraphs of kernels/lua/ that it
-- uses. A paragraph defines each `gpu_` name that no earlier one mentions.

local FILES = { "numbers", "status", "random", "atomic" }
local NAME = "%f[%w_]gpu_[%w_]+"

local paragraphs, owners = {}, {}

---@param resource fun(name: string): string
local function load_paragraphs(resource)
  for _, file in ipairs(FILES) do
    local text = resource("lua/" .. file .. ".cl"):gsub("\r", ""):gsub(" *//[^\n]*\n", "")
    for paragraph in (text .. "\n"):gmatch("\n*(.-)\n\n") do
      table.insert(paragraphs, paragraph)
      for name in paragraph:gmatch(NAME) do
        owners[name] = owners[name] or #paragraphs
      end
    end
  end
end

---@param text string the kernel
---@param settings table `real`, and any of `doubles`, `wide_atomics`, `exact` and `tag`
---@param resource fun(name: string): string
---@return string
return function(text, settings, resource)
  if not paragraphs[1] then
    load_paragraphs(resource)
  end
  local needed, lines = {}, {}
  local function mark(user)
    for name in user:gmatch(NAME) do
      local owner = owners[name]
      if owner and not needed[owner] then
        needed[owner] = true
        mark(paragraphs[owner])
      end
    end
  end
  mark((text:gsub("#line[^\n]*", "")))
  local function add(wanted, line)
    lines[#lines + 1] = wanted and line .. "\n" or nil
  end
  add(settings.doubles, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable")
  add(settings.wide_atomics, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable")
  add(settings.wide_atomics, "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable")
  add(settings.exact, "#pragma OPENCL FP_CONTRACT OFF")
  add(settings.tag, ("#define GPU_TAG 0x%xUL"):format(settings.tag or 0))
  add(next(needed), ("typedef %s real;\n"):format(settings.real))
  for position, paragraph in ipairs(paragraphs) do
    add(needed[position], paragraph .. "\n")
  end
  return table.concat(lines)
end

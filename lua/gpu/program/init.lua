-- From a request to the plan that C runs: chooses the source and the language for a device, and
-- looks in the disk cache before anything that compiles is loaded.

local find_includes = require "gpu.program.includes"
local native = require "gpu.native"
local normalize = require "gpu.source.normalize"
local serial = require "gpu.serial"

local program = {}

local MAXIMUM_PARAMETERS = 256

local PREFERENCES = {
  cuda = { "any", "cuda", "hip", "opencl" },
  hip = { "any", "hip", "cuda", "opencl" },
  opencl = { "any", "opencl", "cuda", "hip" },
}

---@param text string
---@return string
local function without_comments(text)
  local parts = {}
  local position = 1 ---@type integer?
  while position do
    local start, _, mark = text:find("/([/*])", position)
    parts[#parts + 1] = text:sub(position, start and start - 1)
    position = start and select(2, text:find(mark == "*" and "*/" or "\n", start + 2, true))
    position = position and position + 1
  end
  return table.concat(parts, " ")
end

---@param job gpu.program.Job
---@return string[] texts of the source and its includes, without their comments
local function code_of(job)
  local texts = { without_comments(normalize(job.source.text)) }
  for _, text in pairs(job.includes.texts) do
    texts[#texts + 1] = without_comments(normalize(text))
  end
  return texts
end

---@param job gpu.program.Job
---@return boolean
local function has_loops(job)
  local code = table.concat(code_of(job), " ")
  return (code:find("%f[%w_]for%s*%(") or code:find("%f[%w_]while%s*%(")) ~= nil
end

---A source that can be read as both languages is taken as the backend's own.
---@param job gpu.program.Job
---@return "opencl"|"cuda"
local function detect_language(job)
  local found = {}
  for _, text in ipairs(code_of(job)) do
    found.global = found.global or text:find("__global__")
    found.device = found.device or text:find("__device__") or text:find("__constant__")
    found.kernel = found.kernel
      or text:find("%f[%w_]__kernel%f[^%w_]")
      or text:find("%f[%w_]kernel%s+void")
  end
  if found.kernel then
    return found.global and job.target.backend ~= "opencl" and "cuda" or "opencl"
  end
  return (found.global or found.device) and "cuda" or "opencl"
end

---@param made gpu.program.Request
---@param target gpu.program.Target
---@return gpu.program.Job
local function make_job(made, target)
  local source
  for _, key in ipairs(PREFERENCES[target.backend]) do
    source = source or made.sources[key]
  end
  local job = { made = made, source = source, target = target }
  job.includes = find_includes(source, made)
  source.language = source.language or detect_language(job)
  return job
end

---@param job gpu.program.Job
---@param question string
---@param make fun(): table?
---@param afresh? boolean
---@return table? answer
---@return boolean cached
local function remember(job, question, make, afresh)
  local made, context = job.made, job.target.context
  local key = job.includes.complete
    and serial.encode({
      native.build_id,
      question,
      job.target.identity,
      job.target.headers,
      job.source,
      job.includes.texts,
      made.defines,
      made.include,
      made.flags,
      made.instances,
    })
  local stored = key and not afresh and native.cache_get(context, key)
  local answer = stored and serial.decode(stored)
  if answer then
    return answer, true
  end
  answer = make()
  if key and answer then
    native.cache_put(context, key, serial.encode(answer))
  end
  return answer, false
end

---@param kernel gpu.program.Kernel
---@return string? reason that it cannot be launched
local function refusal(kernel)
  if #kernel.parameters > MAXIMUM_PARAMETERS then
    return ("'%s' has more than %d parameters"):format(kernel.name, MAXIMUM_PARAMETERS)
  end
  for _, parameter in ipairs(kernel.parameters) do
    if parameter.kind == "unusable" then
      local format = "'%s' takes %s for '%s', and no Lua value stands for one"
      return format:format(kernel.name, parameter.declared or "a reference", parameter.name)
    end
  end
end

---@param job gpu.program.Job
---@return gpu.program.Plan
local function compile(job)
  local build
  if job.target.backend ~= "opencl" then
    build = require("gpu.program.cxx")[job.source.language == "cuda" and "build" or "translate"]
  elseif job.source.language == "opencl" then
    build = require "gpu.program.opencl"
  else
    local format = "CUDA and HIP C++ do not run on %s; use a cuda or hip device, or add OpenCL C "
      .. "as in {cuda = ..., opencl = ...}"
    error({ kind = "not supported", message = format:format(job.target.id) })
  end
  local done, plan = pcall(build, job)
  if not done then
    local failure = plan --[[@as any]]
    if type(failure) == "table" then
      failure.message =
        require("gpu.program.messages").relocate(failure.message, job.source, job.made)
    end
    error(failure, 0)
  end
  for _, kernel in ipairs(plan.kernels) do
    kernel.refusal = refusal(kernel)
  end
  return plan
end

---@param made gpu.program.Request
---@param target gpu.program.Target
---@param afresh boolean passes over the cache
---@return table plan with the kernels' `names`, `cached`, an `event` to log, and any `warning`
function program.build(made, target, afresh)
  local job = make_job(made, target)
  local plan, cached = remember(job, "plan", function()
    return compile(job)
  end, afresh)
  ---@cast plan table
  if plan.log ~= "" then
    plan.log = require("gpu.program.messages").relocate(plan.log, job.source, made)
  end
  plan.names, plan.cached = {}, cached
  for index, kernel in ipairs(plan.kernels) do
    plan.names[index] = kernel.name
  end
  if target.short_loops and not made.bundled and has_loops(job) then
    local format = "the driver of %s leaves an item's loops after 65535 steps in all, "
      .. "with no error; "
      .. "a longer loop in %s gives wrong results"
    plan.warning = format:format(target.id, table.concat(plan.names, ", "))
  end
  local format = cached and "found %s for %s in the cache" or "compiled %s for %s"
  plan.event =
    format:format(plan.names[1] and table.concat(plan.names, ", ") or "a program", target.id)
  return plan
end

---@param names string[]
---@param name? string
---@param position integer the argument to blame
---@return integer index
function program.choose(names, name, position)
  for index, candidate in ipairs(names) do
    if name and candidate:gsub("%s", "") == name:gsub("%s", "") or not name and #names == 1 then
      return index
    end
  end
  local message = "the source has no kernel; a template needs the option 'instances'"
  if names[1] then
    local wanted = name and ("no kernel is named '%s'"):format(name) or "a kernel's name expected"
    message = ("%s; the source has %s"):format(wanted, table.concat(names, ", "))
  end
  error({ kind = "argument", position = position, message = message })
end

---@param kernel gpu.program.Kernel
---@return table[] params as `kernel.params` gives them
function program.params(kernel)
  local params = {}
  for index, parameter in ipairs(kernel.parameters) do
    params[index] = {
      name = parameter.name,
      kind = parameter.kind,
      type = parameter.kind ~= "boolean" and parameter.type or nil,
      lanes = parameter.lanes,
      size = (parameter.type or parameter.kind ~= "buffer") and parameter.size or nil,
      writable = parameter.writable,
    }
  end
  return params
end

---@param made gpu.program.Request
---@param target gpu.program.Target
---@param name string
---@return table variable
function program.variable(made, target, name)
  local job = make_job(made, target)
  if job.source.language ~= "cuda" then
    error({ kind = "not supported", message = "only CUDA and HIP C++ have variables to reach" })
  end
  local variable = name:find("^[%a_][%w_:]*$")
    and remember(job, "variable " .. name, function()
      return require("gpu.program.cxx").variable(job, name)
    end)
  if not variable then
    local message = ("no __device__ or __constant__ variable is named '%s'"):format(name)
    error({ kind = "argument", position = 2, message = message })
  end
  return variable
end

return program

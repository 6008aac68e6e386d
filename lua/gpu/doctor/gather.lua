-- Gathers the facts about this machine. Drivers are opened in children, and here only once a child
-- has come through them.

local Case = require "gpu.doctor.case"
local ask = require "gpu.doctor.ask"
local facts_format = require "gpu.doctor.facts"
local vendors = require "gpu.doctor.vendors"

---@class gpu.doctor.Gathering
---@field state lightuserdata
---@field facts table
---@field machine table what `describe` gave

---@param name string
---@return string name of the library with no folder or version
local function stem(name)
  return (name:lower():match("[^/\\]*$"):gsub("%.so.*", ""))
end

--- Drivers that are installed, and that no registration in use names.
---@param job gpu.doctor.Gathering
local function add_unregistered(job)
  local drivers, known, patterns = job.facts.drivers, {}, {}
  local windows = job.machine.name == "windows"
  local names = vendors.DRIVER_FILES[windows and job.machine.program or "linux"] or {}
  local folders = { windows and job.machine.folder .. "/DriverStore/FileRepository/*/" or nil }
  for _, driver in ipairs(drivers) do
    local found = ask.about("library", driver.name or "")
    known[stem(driver.name or "")] = known[stem(driver.name or "")]
      or found.path and not found.error
    folders[#folders + 1] = driver.unused == "other-view" and driver.name:match "^.*[/\\]" or nil
  end
  for _, name in ipairs(names) do
    patterns[#patterns + 1] = name
    for _, folder in ipairs(windows and folders or {}) do
      patterns[#patterns + 1] = folder .. name
    end
  end
  for _, pattern in ipairs(patterns) do
    for _, name in ipairs(pattern:find "/" and ask.glob(pattern) or { pattern }) do
      local found = ask.about("library", name)
      if found.path and not found.error and not known[stem(name)] then
        known[stem(name)] = true
        name = windows and found.path:gsub("/", "\\") or name
        drivers[#drivers + 1] = { name = name, unused = "unregistered" }
      end
    end
  end
end

---@param job gpu.doctor.Gathering
---@param answer table
local function add_libraries(job, answer)
  for _, library in ipairs(answer.libraries or {}) do
    table.insert(job.facts.libraries, library)
  end
end

---@param job gpu.doctor.Gathering
---@param listing table
---@param ... string the backend, and its sources
local function try_devices(job, listing, ...)
  for position, device in ipairs(listing.devices or {}) do
    device.trial = ask.about("probe", job.state, position, ...)
  end
end

--- A driver that is not in use is tried too, to know whether registering it would help.
---@param job gpu.doctor.Gathering
local function try_unused(job)
  local in_use = {}
  for _, driver in ipairs(job.facts.drivers) do
    local library = ask.about("library", driver.name or "")
    if not driver.unused then
      in_use[library.path or ""] = true
    elseif library.error then
      driver.alone = { error = library.error }
    elseif library.path and not in_use[library.path] then
      driver.alone = ask.about("probe", job.state, "list", "opencl", driver.name)
      if driver.unused ~= "overridden" then
        try_devices(job, driver.alone, "opencl", driver.name)
      end
    end
  end
end

---@param job gpu.doctor.Gathering
---@return string[]? sources that are safe to open, unless the probe cannot start
local function survey(job)
  local facts, sources = job.facts, {}
  local answer = ask.about("survey", job.state)
  if answer.unstarted then
    facts.unprobed = answer.unstarted
    return nil
  end
  local by_name = { [job.machine.loader] = {} }
  for _, driver in ipairs(facts.drivers) do
    by_name[driver.name or ""] = driver
  end
  for _, kind in ipairs { "alone", "conflict" } do
    for _, run in ipairs(answer[kind] or {}) do
      (by_name[run.name or ""] or {})[kind] = run
    end
  end
  facts.loader = by_name[job.machine.loader].alone
  for index, source in ipairs(answer.chosen or {}) do
    sources[index] = source.name or ""
  end
  add_unregistered(job)
  try_unused(job)
  return sources
end

---@param facts table
---@return boolean
local function is_masked(facts)
  for _, entry in ipairs(facts.variables) do
    if vendors.MASKS[entry:match "^[^=]*"] then
      return true
    end
  end
  return false
end

--- Tries the backend's devices with the program's own OpenGL context, or else with a child's.
---@param job gpu.doctor.Gathering
---@param index integer
---@param backend table one that is safe to open here
local function add_sharing(job, index, backend)
  for _, device in ipairs(backend.listing.devices) do
    if device.trial.outcome ~= "finished" or device.trial.error then
      return
    end
  end
  local answer = ask.about("gl", job.state, index)
  answer.own = answer.renderer ~= nil
  if not answer.own and backend.sources and job.machine.name == "linux" then
    local name = facts_format.BACKENDS[index]
    answer = ask.about("probe", job.state, "gl", name, table.unpack(backend.sources))
  end
  local earlier = job.facts.gl and job.facts.gl.devices or {}
  if answer.renderer then
    answer.devices =
      table.move(answer.devices or {}, 1, #(answer.devices or {}), #earlier + 1, earlier)
    job.facts.gl = answer
  end
end

---@param job gpu.doctor.Gathering
---@param name string
---@return table? backend unless the probe cannot start
local function in_children(job, name)
  local sources = name ~= "opencl" and {} or survey(job)
  if not sources then
    return nil
  end
  local listing = ask.about("probe", job.state, "list", name, table.unpack(sources))
  if listing.unstarted then
    job.facts.unprobed = listing.unstarted
    return nil
  end
  local backend = { listing = listing, sources = sources }
  try_devices(job, listing, name, table.unpack(sources))
  if listing.outcome == "finished" and listing.devices then
    add_libraries(job, ask.about("probe", job.state, "blas", name, table.unpack(sources)))
  end
  if is_masked(job.facts) and listing.outcome == "finished" and not listing.absent then
    local unmasked = ask.about("probe", job.state, "unmasked", name, table.unpack(sources))
    backend.unmasked = #(unmasked.devices or {})
  end
  return backend
end

---@param job gpu.doctor.Gathering
---@param index integer
---@return table backend
local function in_process(job, index)
  local listing = ask.about("here", job.state, index)
  listing.outcome = "finished"
  for position, device in ipairs(listing.devices or {}) do
    device.trial = ask.about("here", job.state, index, position)
    device.trial.outcome = "finished"
  end
  add_libraries(job, ask.about("blas", job.state, index))
  return { listing = listing }
end

---@param listing table
---@return boolean
local function is_safe(listing)
  for _, device in ipairs(listing.devices or {}) do
    if device.trial.outcome ~= "finished" and device.trial.step == "finding a compiler" then
      return false
    end
  end
  return listing.outcome == "finished"
end

---@param facts table
---@return boolean healthy there is a GPU, each card is reached, and each device ran the kernel
local function is_healthy(facts)
  local case = Case.new(facts_format.check(facts))
  for _, device in ipairs(case.devices) do
    if not device.works then
      return false
    end
  end
  return case.gpu_works == true and not case:unlisted()[1]
end

---@param state lightuserdata
---@return table facts
return function(state)
  local machine = ask.about("describe", state)
  local facts = {
    kind = facts_format.KIND,
    format = facts_format.FORMAT,
    version = machine.version,
    system = {
      name = machine.name,
      release = machine.release,
      processor = machine.processor,
      program = machine.program,
    },
    selector = machine.selector,
    unprobed = not machine.probe and "the 'probe' setting is false" or nil,
    cards = machine.cards or {},
    drivers = machine.drivers or {},
    variables = {},
    backends = {},
    libraries = {},
  }
  for index, variable in ipairs(machine.variables or {}) do
    facts.variables[index] = variable.entry
  end
  table.sort(facts.variables)
  table.sort(facts.cards, function(a, b)
    return (a.address or "") < (b.address or "")
  end)
  if machine.name == "linux" then
    require "gpu.doctor.linux"(facts, ask)
  end

  local job, safe = { state = state, facts = facts, machine = machine }, 0
  for index, name in ipairs(facts_format.BACKENDS) do
    local backend = not machine[name] and { disabled = true }
      or not facts.unprobed and in_children(job, name)
      or in_process(job, index)
    facts.backends[name] = backend
    if backend.listing and is_safe(backend.listing) then
      safe = safe | 1 << index - 1
      -- A child lacks the host's own libraries, so it can pass where the host fails.
      backend.host = ask.about("here", state, index)
      backend.host.outcome = "finished"
      if backend.listing.devices then
        add_sharing(job, index, backend)
      end
    end
  end
  add_libraries(job, ask.about "libraries")
  if facts.nvidia and facts.nvidia.management then
    table.insert(facts.libraries, { name = "NVML", path = facts.nvidia.management })
  end
  add_libraries(job, ask.about "transports")
  if machine.name == "linux" and not is_healthy(facts) then
    require "gpu.doctor.causes"(facts, ask, function(...)
      return not facts.unprobed and ask.about("probe", state, ...) or {}
    end)
  end
  facts.default = ask.about("choose", state, safe).id
  return facts
end

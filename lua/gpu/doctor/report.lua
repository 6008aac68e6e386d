-- A diagnosed case as the public report, and as the text that it prints.

local facts_format = require "gpu.doctor.facts"
local show = require "gpu.show"

local WIDTH = 100
local RANKS = { error = 1, warning = 2, info = 3 }

---@param text string
---@return string?
local function unless_empty(text)
  return text ~= "" and text or nil
end

---@param card gpu.doctor.Card
---@return table
local function hardware_entry(card)
  local facts, ids = card.facts, {}
  for index, device in ipairs(card.routes) do
    ids[index] = device.id
  end
  return {
    name = card.name,
    vendor = card.vendor or "",
    pci = facts.address,
    vendor_id = facts.vendor,
    device_id = facts.device,
    driver = facts.driver,
    driver_version = facts.driver_version,
    works = card.works == true,
    devices = ids,
    findings = table.move(card.causes, 1, #card.causes, 1, {}),
  }
end

---@param backend table
---@return table
local function backend_entry(backend)
  local listing, compiler = backend.listing, nil
  for _, device in ipairs(listing.devices) do
    compiler = compiler or unless_empty(device.trial.compiler)
  end
  return {
    available = listing.devices[1] ~= nil,
    library = unless_empty(listing.library),
    version = unless_empty(listing.version),
    compiler = compiler,
    reason = backend.disabled and "left out by the 'backends' setting"
      or listing.ending ~= "" and "its test process " .. listing.ending
      or listing.absent and "not installed"
      or listing.error
      or unless_empty(listing.skipped),
  }
end

---@param gl table
---@return table? entry unless there was no context to ask
local function gl_entry(gl)
  local devices = {}
  for index, device in ipairs(gl.devices) do
    devices[index] = { id = device.id, direct = not device.reason, reason = device.reason }
  end
  return gl.renderer
    and {
      renderer = gl.renderer,
      version = gl.version,
      system = gl.system,
      software = gl.software == true,
      own = gl.own == true,
      devices = devices,
    }
end

---@param case gpu.doctor.Case
---@return table
local function build(case)
  local facts = case.facts
  local report = { ok = true, hardware = {}, backends = {}, devices = {}, findings = {} }
  report.libraries, report.gl = facts.libraries, gl_entry(facts.gl)
  for _, card in ipairs(case.cards) do
    report.hardware[#report.hardware + 1] = card.facts.class ~= 0x0680 and hardware_entry(card)
      or nil
  end
  for _, name in ipairs(facts_format.BACKENDS) do
    report.backends[name] = backend_entry(facts.backends[name])
  end
  for index, device in ipairs(case.devices) do
    local entry = { works = device.works, default = device.id == facts.default }
    for key in ("id backend name vendor type driver architecture pci memory"):gmatch "%S+" do
      entry[key] = device[key]
    end
    report.devices[index] = entry
  end
  for rank = 1, 3 do
    for _, finding in ipairs(case.findings) do
      report.findings[#report.findings + 1] = RANKS[finding.severity] == rank and finding or nil
      report.ok = report.ok and finding.severity ~= "error"
    end
  end
  return report
end

--- A line that starts with spaces is a command, and stays whole.
---@param lines string[] gains the text
---@param first string what goes before its first line
---@param indent string and before the others
---@param text string
local function wrap(lines, first, indent, text)
  for paragraph in text:gmatch "[^\r\n]+" do
    local line = first .. (paragraph:find "^  " and paragraph or "")
    for word in (paragraph:find "^  " and "" or paragraph):gmatch "%S+" do
      if #line > #first and #line + 1 + #word > WIDTH then
        lines[#lines + 1] = line
        first, line = indent, indent
      end
      line = line .. (#line > #first and " " or "") .. word
    end
    lines[#lines + 1] = line
    first = indent
  end
end

---@param lines string[]
---@param title string
---@param rows string[][]
---@param otherwise string
local function section(lines, title, rows, otherwise)
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      row[column] = cell:gsub("%c", " ")
    end
  end
  lines[#lines + 1] = title
  lines[#lines + 1] = "  " .. (rows[1] and show.columns(rows):gsub("\n", "\n  ") or otherwise)
end

---@param facts table
---@return string
local function heading(facts)
  local system = facts.system
  local name = system.name == "windows" and "Windows " .. system.release
    or system.name == "macos" and "macOS"
    or unless_empty(system.distribution)
    or "Linux"
  return ("gpu %s on %s (%s%s)%s"):format(
    facts.version,
    name,
    system.processor,
    system.program ~= system.processor and ", in a program for " .. system.program or "",
    system.container and ", in a container" or ""
  )
end

---@param text string
---@return string
local function shortened(text)
  return utf8.len(text) > 80 and text:sub(1, utf8.offset(text, 78) - 1) .. "..." or text
end

---@param lines string[]
---@param report table
local function add_tables(lines, report)
  local cards, backends, devices = {}, {}, {}
  for index, card in ipairs(report.hardware) do
    local state = card.works and "works: " .. table.concat(card.devices, ", ")
      or card.findings[1] and "NOT USABLE: " .. table.concat(card.findings, ", ")
      or "not for computing"
    local driver = (card.driver .. " " .. card.driver_version):match "^%s*(.*%S)"
    cards[index] = { unless_empty(card.pci) or "-", card.name, driver or "-", state }
  end
  section(lines, "Hardware", cards, "no display or compute device on the PCI bus")
  for index, name in ipairs(facts_format.BACKENDS) do
    local backend = report.backends[name]
    local text = backend.available and (backend.library or "") or backend.reason or "no device"
    if backend.available and backend.compiler and name ~= "opencl" then
      text = text .. ", with " .. backend.compiler
    elseif not backend.available then
      text = shortened(text)
    end
    backends[index] = { name, backend.available and backend.version or "-", text }
  end
  section(lines, "Backends", backends, "")
  local libraries = {}
  for index, library in ipairs(report.libraries) do
    libraries[index] =
      { library.name, library.path or shortened("not used: " .. (library.reason or "")) }
  end
  if libraries[1] then
    section(lines, "Libraries", libraries, "")
  end
  for index, device in ipairs(report.devices) do
    local state = (device.works and "ran a kernel" or "FAILED")
      .. (device.default and " (default)" or "")
    devices[index] = { device.id, device.name, device.type, show.bytes(device.memory or 0), state }
  end
  section(lines, "Devices", devices, "none")
end

---@param lines string[]
---@param gl table
local function add_gl(lines, gl)
  local rows = {}
  for index, device in ipairs(gl.devices) do
    local reason = device.reason
      and device.reason:gsub(" %(" .. gl.renderer:gsub("%p", "%%%0") .. "%)", "")
    rows[index] = { device.id, reason and "through pinned memory: " .. reason or "shares directly" }
  end
  local whose = (gl.own and "this program's %s context" or "a new %s context"):format(gl.system)
  section(lines, ("OpenGL: %s draws %s"):format(gl.renderer, whose), rows, "no device was tried")
end

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param case gpu.doctor.Case
---@return table report
---@return string text
return function(case)
  local report, lines = build(case), { heading(case.facts) }
  wrap(lines, "Note: ", "  ", case.facts.note or "")
  lines[#lines + 1] = ""
  add_tables(lines, report)
  if report.gl then
    add_gl(lines, report.gl)
  end
  local counts = { error = 0, warning = 0, info = 0 }
  for _, finding in ipairs(report.findings) do
    counts[finding.severity] = counts[finding.severity] + 1
    lines[#lines + 1] = ""
    wrap(lines, ("%s [%s] "):format(finding.severity, finding.id), "  ", finding.message)
    wrap(lines, "  Seen: ", "        ", finding.evidence)
    wrap(lines, "  Fix:  ", "        ", finding.fix)
  end
  lines[#lines + 1] = ""
  lines[#lines + 1] = counts.error + counts.warning == 0 and "No problems found."
    or ("%s, %s."):format(counted(counts.error, "error"), counted(counts.warning, "warning"))
  -- Drivers' words and others' files must not steer the terminal.
  return report,
    (table.concat(lines, "\n"):gsub("[\0-\9\11-\31\127]", "?"):gsub("\xC2[\x80-\x9F]", "?"))
end

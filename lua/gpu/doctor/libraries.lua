-- Findings that any library can have: it does not load, or it takes its process down.

local libraries = {}

-- How the loaders of glibc, musl, macOS and Windows word each kind of failure.
local FOREIGN =
  { " is built for ", "wrong ELF class", "incompatible architecture", "wrong architecture" }
local MISSING = {
  ".* needs ([^%s,]+), which was not found",
  "([^%s:/]+): cannot open shared object file: No such",
  "Error loading shared library ([^%s:]+): No such file or directory %(needed by",
  "Library not loaded: '?[^%s']-([^%s'/]+)%f[%s'\0]",
}
local LACKS_SYMBOL =
  { "undefined symbol", "[Ss]ymbol not found", "needs the function", "version `.-' not found" }
local DAMAGED = {
  "invalid ELF header",
  "file too short",
  "Exec format error",
  "not a mach%-o file",
  "not valid mach%-o file",
  "is not an OpenCL driver",
  "%(193%)",
  "Bad EXE format",
  "not a valid Win32",
}

---@param reason string
---@param patterns string[]
---@return string? match of the first pattern that has one
local function says(reason, patterns)
  for _, pattern in ipairs(patterns) do
    if reason:find(pattern) then
      return reason:match(pattern)
    end
  end
  return nil
end

---@param reason string the loader's words
---@return boolean
function libraries.is_foreign(reason)
  return says(reason, FOREIGN) ~= nil
end

---@param reason string the loader's words
---@return boolean clash a library that it needs was found, and is of another version
function libraries.is_clash(reason)
  return says(reason, LACKS_SYMBOL) ~= nil
end

---@param case gpu.doctor.Case
---@param reason string the loader's words
---@return string
local function newer_cxx(case, reason)
  local folder = reason:match "(/[^%s:]*)/libstdc%+%+%.so[%d.]*: version" or ""
  local prefix = case:variable "CONDA_PREFIX"
  if folder:find "conda" or prefix and (folder == "" or folder:find(prefix, 1, true)) then
    return "Conda's libstdc++ is found first, and is too old. Leave that environment, or \z
      update it:\n" .. "  conda install -c conda-forge libstdcxx-ng"
  elseif folder:find "^/lib" or folder:find "^/usr/lib" then
    return "The system's libstdc++ is too old for it. Install a build of it for this system, \z
      or a newer libstdc++."
  end
  return "An older libstdc++ is found first. Take the folder named above off LD_LIBRARY_PATH, \z
    or update the libstdc++ in it."
end

---@param case gpu.doctor.Case
---@param reason string the loader's words
---@return string? fix unless the words are unknown
local function remedy(case, reason)
  local needed = says(reason, MISSING)
  local lower = (needed or ""):lower()
  local wants_glibc = reason:find "Error relocating .*: __[%w_]+_chk:"
    or reason:find "Error relocating .*: gnu_get_libc"
    or lower:find "^ld%-linux"
  if reason:find "version `GLIBCXX_" or reason:find "version `CXXABI_" then
    return newer_cxx(case, reason)
  elseif reason:find "version `GLIBC_" then
    return "It is built for a newer glibc than this system has. Install a build of it for \z
      this system."
  elseif wants_glibc then
    return "It is built for glibc, and this system has musl. Use a build of it for musl, or a \z
      system with glibc."
  elseif lower:find "^vcruntime" or lower:find "^msvc[pr]" then
    return ("Install Microsoft's Visual C++ Redistributable for %s, which holds %s."):format(
      case.facts.system.program == "x86-64" and "x64" or case.facts.system.program,
      needed
    )
  elseif needed then
    return ("Install %s, or put its folder on %s."):format(
      needed,
      case.windows and "PATH"
        or case.facts.system.name == "macos" and "DYLD_LIBRARY_PATH"
        or "LD_LIBRARY_PATH"
    )
  elseif libraries.is_clash(reason) then
    return "A library that it needs is found in another version than it was built with. Take a "
      .. "stray copy off the library path, or install the version that fits."
  end
  return says(reason, DAMAGED) and "The file is damaged or is the wrong one. Install it again."
end

---@param case gpu.doctor.Case
---@param id string for a library that is for the right processor
---@param subject string
---@param reason string the loader's words
---@return gpu.doctor.Draft
function libraries.unloadable(case, id, subject, reason)
  if libraries.is_foreign(reason) then
    return {
      id = "wrong-bitness",
      message = subject .. " is built for another processor or bitness than this program.",
      evidence = { reason },
      fix = ("Install its build for %s, or use a Lua that is built like the library."):format(
        case.facts.system.program
      ),
    }
  end
  local fix = remedy(case, reason)
  return {
    id = id,
    message = subject .. " is installed, but does not load.",
    evidence = { reason },
    fix = fix or "",
    unknown = not fix,
  }
end

---@param case gpu.doctor.Case
---@param subject string
---@param run table a child's, which crashed or hung
---@param fix string how to live with it, or ""
---@return gpu.doctor.Draft
function libraries.fatal(case, subject, run, fix)
  local hung = run.outcome == "hung"
  return {
    id = hung and "driver-hung" or "driver-crashed",
    message = ("%s %s."):format(subject, hung and "hangs" or "crashes"),
    evidence = { case.ending(run) },
    fix = (
      hung and "If it is only slow, allow it more time with gpu.configure{probe = 60}. " or ""
    ) .. fix,
    unknown = true,
    fault = true,
  }
end

return libraries

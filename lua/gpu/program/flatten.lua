-- Puts included files in place of their #include lines, and leaves all else to the driver.
-- Drivers cannot be handed the folders instead: PoCL takes no path with a space, and some keep a
-- cache that misses a changed header.
--
-- Conditions are not evaluated. A file is left out only where its guard is certainly closed: it was
-- included earlier in the same branch, or in one around it.

local find_directives = require "gpu.source.directives"
local inclusion = require "gpu.source.inclusion"
local jobs = require "gpu.program.job"
local normalize = require "gpu.source.normalize"
local request = require "gpu.program.request"
local spell = require "gpu.source.spell"

---@alias gpu.program.Branch {ended: boolean?}

---@class gpu.program.File
---@field text string
---@field directives gpu.source.Directive[]
---@field guard? string the macro that guards all of it
---@field once? string a macro that stands for its `#pragma once`
---@field guarded_in? gpu.program.Branch where its guard was defined
---@field once_in? gpu.program.Branch where its pragma was met

---@class gpu.program.Flat
---@field includes gpu.program.Includes
---@field name string of the source
---@field parts string[]
---@field line integer the number of the next line to write
---@field runs {first: integer, file: string, line: integer}[] where stretches of lines come from
---@field bytes integer
---@field files table<gpu.program.Source, gpu.program.File>
---@field definers table<string, gpu.program.File|false> the only file that defines each macro
---@field undefined table<string, boolean>
---@field serial integer
local Flat = {}
Flat.__index = Flat

---@param text string
---@return integer
local function count_lines(text)
  return select(2, text:gsub("\n", ""))
end

---@param directive gpu.source.Directive
---@return string
local function subject(directive)
  return directive.rest:match "^[%w_]*"
end

---@param directive gpu.source.Directive
---@return boolean
local function is_once(directive)
  return directive.word == "pragma" and subject(directive) == "once"
end

---@param directives gpu.source.Directive[]
---@return string? macro if they all lie in `#ifndef X`, `#define X` ... `#endif`
local function guard_of(directives)
  local test, definition, depth = directives[1], directives[2], 0
  if
    not definition
    or test.follows_code
    or test.word ~= "ifndef"
    or definition.word ~= "define"
  then
    return nil
  end
  for index, directive in ipairs(directives) do
    local word = directive.word
    depth = depth + (word:find "^if" and 1 or word == "endif" and -1 or 0)
    if (depth == 0) ~= (index == #directives) or depth == 1 and word:find "^el" then
      return nil
    end
  end
  return subject(test) == subject(definition) and subject(test) or nil
end

---@param source gpu.program.Source
---@return gpu.program.File
function Flat:file(source)
  if not self.files[source] then
    local text = normalize(source.text) .. "\n"
    local directives, code = find_directives(text)
    local file = { text = text, directives = directives }
    file.guard = not code and guard_of(directives) or nil
    for _, directive in ipairs(directives) do
      if is_once(directive) and not file.once then
        self.serial = self.serial + 1
        file.once = "__GPU_ONCE_" .. self.serial
      end
    end
    self.files[source] = file
  end
  return self.files[source]
end

---@param file gpu.program.File
---@return boolean? closed including it now would certainly add nothing
function Flat:is_closed(file)
  return file.once_in and not file.once_in.ended
    or file.guarded_in and not file.guarded_in.ended and not self.undefined[file.guard]
end

---@param text string whole lines
function Flat:add(text)
  self.parts[#self.parts + 1], self.line = text, self.line + count_lines(text)
end

---@param source gpu.program.Source
---@param line integer the one that comes next
function Flat:resume(source, line)
  self:add(("#line %d %s\n"):format(line, spell.quote(source.file)))
  self.runs[#self.runs + 1] = { first = self.line, file = source.file, line = line }
end

---Follows what a directive does to branches and guards.
---@param file gpu.program.File
---@param directive gpu.source.Directive
---@param branches gpu.program.Branch[] those that are open, the innermost last
function Flat:track(file, directive, branches)
  local word, macro = directive.word, subject(directive)
  if directive == file.directives[1] and file.guard then
    file.guarded_in = branches[#branches]
    -- Unless something else defines the guard, what it encloses is included now or was before.
    local own = (self.definers[macro] or self.definers[macro] == nil and file) == file
    branches[#branches + 1] = own and branches[#branches] or {}
  elseif word:find "^if" then
    branches[#branches + 1] = {}
  elseif (word:find "^el" or word == "endif") and branches[2] then
    local branch = table.remove(branches)
    branch.ended = branch ~= branches[#branches]
    branches[#branches + 1] = word ~= "endif" and {} or nil
  elseif word == "define" then
    self.definers[macro] = (self.definers[macro] == nil or self.definers[macro] == file) and file
  elseif word == "undef" then
    self.undefined[macro] = true
  elseif is_once(directive) then
    file.once_in = branches[#branches]
  end
end

---@param source gpu.program.Source
---@param depth integer
---@param around gpu.program.Branch
function Flat:expand(source, depth, around)
  self.bytes = self.bytes + inclusion.cost(source.text)
  if self.bytes > inclusion.MAXIMUM_BYTES then
    request.refuse_size(self.name)
  end
  local file, branches = self:file(source), { around }
  local position, line, shifted = 1, 1, false

  ---@param after integer
  ---@param replacement? string
  local function pass(after, replacement)
    local text = file.text:sub(position, after - 1)
    position, line = after, line + count_lines(text)
    self:add(replacement and replacement .. ("\n"):rep(count_lines(text)) or text)
  end

  self:add(file.once and ("#ifndef %s\n"):format(file.once) or "")
  self:resume(source, 1)
  for _, directive in ipairs(file.directives) do
    self:track(file, directive, branches)
    local word, name, quoted = directive.word, inclusion.name(directive.rest)
    local header = word == "include" and name and self.includes.resolve(name, quoted, source)
    if header or is_once(directive) then
      pass(directive.from)
      local wanted = header and not self:is_closed(self:file(header))
      local too_deep = wanted and depth == inclusion.MAXIMUM_DEPTH
      pass(
        directive.after,
        too_deep and "#error " .. inclusion.TOO_DEEP or header and "" or "#define " .. file.once
      )
      if header and wanted and not too_deep then
        self:expand(header, depth + 1, branches[#branches])
        self:resume(source, line)
        shifted = true
      end
    elseif shifted and (word:find "^el" or word == "endif") then
      -- A branch that is skipped hides the #line that ends its includes.
      pass(directive.after)
      self:resume(source, line)
    end
  end
  pass(#file.text + 1)
  self:add(file.once and "\n#endif\n" or "\n")
end

---@param job gpu.program.Job
---@return string text
---@return fun(line: integer): string? locate gives "file:line" for a line of the text
return function(job)
  local flat = setmetatable({
    includes = job.includes,
    name = job.source.file,
    parts = {},
    line = 1,
    runs = {},
    bytes = 0,
    files = {},
    definers = {},
    undefined = {},
    serial = 0,
  }, Flat)
  flat:add(jobs.defines(job))
  for _, define in ipairs(job.made.defines) do
    flat.definers[define[1]] = false
  end
  flat:expand(job.source, 0, {})
  local runs = flat.runs
  return table.concat(flat.parts) .. "\n",
    function(line)
      for index = #runs, 1, -1 do
        local run = runs[index]
        if run.first <= line then
          return ("%s:%d"):format(run.file, run.line + line - run.first)
        end
      end
    end
end

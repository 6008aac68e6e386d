-- The doctor: facts are gathered or read, rules turn them into findings, and those are printed.

local Case = require "gpu.doctor.case"
local facts_format = require "gpu.doctor.facts"
local report_of = require "gpu.doctor.report"

local doctor = {}

local MAX_FILE = 4 << 20

-- Causes come before their symptoms: a rule passes over the cards that an earlier one has settled.
local RULES = {
  "kernel",
  "nodes",
  "masks",
  "nvidia",
  "amd",
  "backends",
  "opencl",
  "empty",
  "trials",
  "summary",
}

---@class gpu.doctor.Diagnosis
---@field report table
---@field text string
---@field facts string as `report:save` writes them

---@param facts table
---@param saved string
---@return gpu.doctor.Diagnosis
local function diagnose(facts, saved)
  local case = Case.new(facts)
  for _, name in ipairs(RULES) do
    for _, rule in ipairs(require("gpu.doctor.rules." .. name)) do
      rule(case)
    end
  end
  local report, text = report_of(case)
  return { report = report, text = text, facts = saved }
end

---@param state lightuserdata
---@return gpu.doctor.Diagnosis
function doctor.examine(state)
  local ask = require "gpu.doctor.ask"
  local facts = facts_format.check(require "gpu.doctor.gather"(state))
  local user = ask.variable "USER" or ask.variable "USERNAME"
  local home = ask.variable "USERPROFILE" or ask.variable "HOME"
  return diagnose(facts, facts_format.encode(facts, home, user))
end

---@param path string
---@return gpu.doctor.Diagnosis|string diagnosis or why the file cannot be used
function doctor.read(path)
  local text, reason = require("gpu.native").read(path, MAX_FILE)
  if not text then
    return tostring(reason)
  end
  local done, facts = pcall(facts_format.decode, text)
  if done then
    return diagnose(facts, facts_format.encode(facts))
  elseif type(facts) ~= "table" then
    error(facts, 0)
  end
  return ("%s: %s"):format(path, facts.message)
end

return doctor

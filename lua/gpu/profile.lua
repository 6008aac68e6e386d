-- What gpu.profile gives: rows, their text and a trace, from the spans of src/core/queue/timer.h.

local json = require "gpu.json"
local show = require "gpu.show"

local profile = {}

---@class gpu.profile.Row
---@field name string
---@field kind "kernel"|"transfer"
---@field device string
---@field count integer
---@field seconds number
---@field bytes? integer

---@param spans string
---@param only? string a device's id
---@param visit fun(span: table)
local function each_span(spans, only, visit)
  local position, span = 1, {}
  while position <= #spans do
    span.start, span.seconds, span.bytes, span.stream, span.device, span.name, position =
      string.unpack("ddi8i8zz", spans, position)
    span.kind = span.bytes > 0 and "transfer" or "kernel"
    if span.device == (only or span.device) then
      visit(span)
    end
  end
end

---@param spans string
---@param only? string
---@return gpu.profile.Row[] rows the longest first
function profile.rows(spans, only)
  local rows, found = {}, {}
  each_span(spans, only, function(span)
    local key = table.concat({ span.device, span.kind, span.name }, " ")
    local row = found[key]
      or { name = span.name, kind = span.kind, device = span.device, count = 0, seconds = 0.0 }
    if not found[key] then
      found[key], rows[#rows + 1] = row, row
    end
    row.count, row.seconds = row.count + 1, row.seconds + span.seconds
    row.bytes = span.bytes > 0 and (row.bytes or 0) + span.bytes or nil
  end)
  table.sort(rows, function(a, b)
    return a.seconds > b.seconds or a.seconds == b.seconds and a.name < b.name
  end)
  return rows
end

---@param seconds number
---@return string
local function duration(seconds)
  if seconds >= 1 then
    return ("%.2f s"):format(seconds)
  end
  return seconds >= 1e-3 and ("%.2f ms"):format(seconds * 1e3) or ("%.1f us"):format(seconds * 1e6)
end

---@param spans string
---@param only? string
---@return string
function profile.show(spans, only)
  local rows, total = profile.rows(spans, only), 0
  local lines = { { "name", "device", "count", "time", "share", "each", "moved" } }
  for _, row in ipairs(rows) do
    total = total + row.seconds
  end
  for index, row in ipairs(rows) do
    local moved = row.bytes and show.bytes(row.bytes) or ""
    if row.bytes and row.seconds > 0 and row.bytes / row.seconds >= 1e8 then
      moved = ("%s at %.1f GB/s"):format(moved, row.bytes / row.seconds / 1e9)
    end
    local share = ("%.0f%%"):format(total > 0 and 100 * row.seconds / total or 0)
    local time, each = duration(row.seconds), duration(row.seconds / row.count)
    lines[index + 1] = { row.name, row.device, row.count, time, share, each, moved }
  end
  return rows[1] and show.columns(lines) or "no work was queued"
end

local SPAN = '{"ph":"X","name":%s,"cat":"%s","pid":%d,"tid":%d,"ts":%.3f,"dur":%.3f%s}'
local LABEL = '{"ph":"M","name":"%s_name","pid":%d,"tid":%d,"args":{"name":%s}}'

---The Trace Event format: a process for each device, and a thread for each of its streams. Spans of
---one thread must not overlap, which the rounding of a driver's times could make them do.
---@param spans string
---@param only? string
---@return string
function profile.trace(spans, only)
  local events, processes, ends, names, count = {}, {}, {}, {}, 0
  each_span(spans, only, function(span)
    if not processes[span.device] then
      count = count + 1
      processes[span.device] = count
      events[#events + 1] = LABEL:format("process", count, 0, json.encode(span.device))
    end
    local process = processes[span.device]
    local thread = process * 100 + span.stream
    if not ends[thread] then
      local name = span.stream == 0 and "main stream" or "stream " .. span.stream
      events[#events + 1] = LABEL:format("thread", process, thread, json.encode(name))
    end
    local start = math.max(math.ceil(span.start * 1e9), ends[thread] or 0)
    local length = math.floor(math.max(span.seconds, 0) * 1e9)
    local bytes = span.bytes > 0 and (',"args":{"bytes":%d}'):format(span.bytes) or ""
    ends[thread], names[span.name] = start + length + 1, names[span.name] or json.encode(span.name)
    events[#events + 1] =
      SPAN:format(names[span.name], span.kind, process, thread, start / 1e3, length / 1e3, bytes)
  end)
  return '{"traceEvents":[\n' .. table.concat(events, ",\n") .. "\n]}\n"
end

return profile

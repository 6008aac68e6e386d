-- Plays the scenes on the default device, and prints those that fail, then what it saw.
-- usage: lua5.4 spec/gl/play.lua KIND card|software|imitated [PART OF A SCENE'S NAME]
-- With GL_DEVICE set, each scene takes its device from gpu.gl.device().
package.path = "lua/?.lua;" .. package.path
local gpu = require "gpu"
local host = require "spec.gl.host"
local scenes = require "spec.gl.scenes"

local kind, drawer, wanted = ...
local routes, warnings, played = {}, 0, 0
gpu.configure {
  log = function(level, message)
    warnings = warnings + (level == "warning" and message:find "OpenGL" and 1 or 0)
  end,
}

-- A driver from conda needs its own C++ library, which it gets only if it is loaded before Mesa.
assert(gpu.device())

local function open()
  return host.context(kind, drawer == "card")
end

local function route(s)
  assert(s.direct == (s.reason == nil))
  routes[s.reason or "direct"] = true
end

for _, scene in ipairs(scenes) do
  if scene.name:find(wanted or "", 1, true) then
    math.randomseed(tonumber(os.getenv "GPU_SEED") or 0)
    local t =
      { kind = kind, open = open, context = open(), route = route, imitated = drawer == "imitated" }
    local done, failure = xpcall(function()
      t.device = os.getenv "GL_DEVICE" and assert(gpu.gl.device()) or gpu.device()
      scene.run(t)
      assert(host.error() == 0, "OpenGL has an error")
      t.device:sync()
    end, function(problem)
      return debug.traceback(tostring(problem))
    end)
    if not done then
      print(("FAILED: %s: %s"):format(scene.name, failure))
    end
    played = played + 1
    collectgarbage()
    t.context "destroy"
  end
end

local context = open()
local device, reason = gpu.gl.device()
assert(played > 0)
for way in pairs(routes) do
  print("route: " .. way)
end
print("device: " .. (device and device.id or reason))
print(tostring(os.getenv "GL_DOCTOR" and gpu.doctor() or ""):match "OpenGL: .-\n\n" or "")
print(("warnings: %d"):format(warnings))
context "leave"

-- Builds for other systems, with scripts/cross.
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.doctor.support"

local quote = scratch.quote
local cross, built = {}, {}

-- Builds once, with the named tools, and gives the target's folder.
function cross.build(target, ...)
  for _, tool in ipairs { ... } do
    need(select(2, scratch.try("PATH=$PATH:.tools/zig/bin; command -v " .. tool)), tool)
  end
  local root = need(os.getenv "GPU_BUILD", "scripts/test") .. "/cross"
  built[target] = built[target] or scratch.run(("scripts/cross %s %s"):format(quote(root), target))
  return root .. "/" .. target
end

-- Shell commands that leave the Lua of `build` its own module, and the drivers in ./vendors.
function cross.setup(build)
  return support.ISOLATED
    .. ("unset LD_LIBRARY_PATH; export LUA_CPATH=%s\n"):format(quote(build .. "/?.so"))
end

-- Runs a script that has `gpu`, and gives all that it printed.
function cross.lua(build, folder, script, setup)
  folder:write("script.lua", 'local gpu = require "gpu"\n' .. script)
  local command = "%s%s\ntimeout 200 %s script.lua"
  return folder:run(command:format(cross.setup(build), setup or "", quote(build .. "/lua")))
end

return cross

-- The compiler's view of the script's values. src/lua/kernel/script.c keeps each object that is
-- found on a stack, where LuaJIT has room for only 8,000. So that stack is emptied when it grows,
-- and an object is then found again by the look that first gave it.

local memo = require "gpu.compiler.memo"
local native = require "gpu.native"

local looks = {}

local MOST_KEPT = 1024

---@param values lightuserdata the function and its arguments, as a `gpu_script`
---@return gpu.compiler.Script
---@return fun(plan: table): table place turns a plan's handles into positions on that stack
function looks.open(values)
  local script = { address = native.address, intrinsics = native.intrinsics }
  local names, subjects, details, positions, kept, bottom = {}, {}, {}, {}, 0, nil

  local look

  ---@param handle integer
  ---@return integer
  local function position_of(handle)
    positions[handle] = positions[handle]
      or look(names[handle], subjects[handle], details[handle]).handle
    return positions[handle]
  end

  function look(name, subject, detail)
    local value, cell =
      native[name](values, name == "argument" and subject or position_of(subject), detail)
    if type(value) == "table" and value.handle then
      kept, bottom = kept + 1, bottom or value.handle - 1
    end
    return value, cell
  end

  for _, name in ipairs(memo.LOOKS) do
    ---@param subject any
    script[name] = function(subject, detail)
      if kept > MOST_KEPT then
        native.forget(values, assert(bottom))
        positions, kept = {}, 0
      end
      subject = name == "argument" and subject or subject.handle
      local value, cell = look(name, subject, detail)
      if type(value) == "table" and value.handle then
        local handle = #names + 1
        names[handle], subjects[handle], details[handle] = name, subject, detail
        positions[handle], value.handle = value.handle, handle
      end
      return value, cell
    end
  end

  return script,
    function(plan)
      for index, anchor in ipairs(plan.anchors or {}) do
        plan.anchors[index] = math.type(anchor) and position_of(anchor) or anchor
      end
      plan.owner = plan.owner and position_of(plan.owner)
      return plan
    end
end

return looks

-- How much of a sweep to take. `scripts/test --long` takes it all in the main passes. Any other
-- run takes a part that its seed chooses, so that runs with other seeds cover the rest.
local sweep = {}

sweep.long = (os.getenv "GPU_LONG" or "") ~= ""
sweep.every_file = sweep.long or (os.getenv "GPU_EVERY_FILE" or "") ~= ""
sweep.seed = math.tointeger(tonumber(os.getenv "GPU_SEED" or 0))

-- One of two sizes.
function sweep.size(short, long)
  return sweep.long and long or short
end

-- Whether to take case `n` of a sweep of which a short run takes one in `every`.
function sweep.takes(n, every)
  return sweep.long or (n + sweep.seed) % every == 0
end

-- The first case to take and the step to the next, for a `for` loop.
function sweep.steps(every)
  local step = sweep.size(every, 1)
  return sweep.seed % step + 1, step
end

-- `count` neighbours of the list, or all of it.
function sweep.some(list, count)
  if sweep.long or count >= #list then
    return list
  end
  local chosen = {}
  for i = 1, count do
    chosen[i] = list[(sweep.seed * count + i - 1) % #list + 1]
  end
  return chosen
end

return sweep

-- Starts jobs of real processes on this machine, which talk through memory and its loopback alone.
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"

local launch = {}

local LAUNCHERS = {
  ["Open MPI"] = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none "
    .. "--mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo --mca plm isolated "
    .. "--mca odls_base_sigkill_timeout 0",
  MPICH = "mpirun.mpich -launcher fork -iface lo -genv UCX_TLS self,sm",
}
launch.KINDS = { "Open MPI", "MPICH" }

-- MPI's libraries leak, and are not built to be checked.
local SETUP = "export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 LUA_PATH=%s';'\"${LUA_PATH:-;}\"\n"

function launch.command(kind)
  local program = LAUNCHERS[kind]:match "%S+"
  need(select(2, scratch.try("command -v " .. program)), kind)
  return "timeout 200 " .. LAUNCHERS[kind]
end

-- Runs a command on each rank, after the shell commands in `setup`, which know `$RANK` from 1. It
-- gives all that was printed, and whether the job ended well.
function launch.try(folder, kind, size, command, setup)
  folder:write(
    "rank.sh",
    "RANK=$((${OMPI_COMM_WORLD_RANK:-$PMI_RANK} + 1))\n"
      .. SETUP:format(scratch.quote(scratch.root .. "/?.lua"))
      .. (setup or "")
      .. "\nexec "
      .. command
  )
  return folder:try(("%s -n %d sh rank.sh </dev/null"):format(launch.command(kind), size))
end

-- The same for a script, which has `gpu` and the cluster `c`.
function launch.lua(folder, kind, size, script, setup)
  folder:write("script.lua", 'local gpu = require "gpu" local c = gpu.cluster() ' .. script)
  return launch.try(folder, kind, size, "lua5.4 script.lua", setup)
end

function launch.sorted_lines(text)
  local lines = {}
  for line in text:gmatch "[^\n]+" do
    lines[#lines + 1] = line
  end
  table.sort(lines)
  return lines
end

return launch

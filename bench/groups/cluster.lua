-- c:reduce between two ranks on one card, beside plain C on the same transport.
local measure = require "bench.measure"

local COMMAND = "mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo -n 2 "
  .. "--bind-to none sh -c '%s exec lua5.4 bench/ranks.lua %s'"
-- With these, NCCL takes the two for ranks on two machines, and sends through its sockets.
local APART = "NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1"

for _, transport in ipairs { "mpi", "nccl" } do
  local seconds =
    measure.command(COMMAND:format(transport == "mpi" and "GPU_NCCL=off" or APART, transport))
  for _, case in ipairs { { "large", "64 MiB", 0.95 }, { "small", "4 KiB", 0.7 } } do
    measure.row {
      ("`c:reduce` of %s through %s"):format(case[2], transport:upper()),
      ours = seconds[case[1]],
      other = seconds["plain_" .. case[1]],
      against = "plain C",
      at_least = case[3],
    }
  end
end

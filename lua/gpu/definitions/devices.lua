---@meta gpu
-- Devices and settings

---@class gpu
local gpu = {}

---The version, such as `"gpu 0.2.0"`.
---@type string
gpu._VERSION = nil

---Prints an entry of this reference, or with no name an index. The name may be written as `"sum"`,
---`"b:sum"` or `"gpu.buffer"`.
---@param name? string|function|userdata|table a name, or one of the module's functions or objects
function gpu.help(name) end

---@alias gpu.BackendName "cuda"|"hip"|"opencl"

---An id such as `"cuda:0"`, a backend, a type such as `"gpu"`, part of a name in any case, a
---position in `gpu.devices()`, or a device.
---@alias gpu.Selector string|integer|gpu.Device

---The devices, best first. The list is empty when there are none.
---@param options? {all?: boolean} `all` lists a card once for each backend that reaches it
---@return gpu.Device[]
function gpu.devices(options) end

---The best device that matches, or with no selector the default device. It never falls back.
---@param selector? gpu.Selector
---@return gpu.Device?
---@return string? reason
function gpu.device(selector) end

---Opens each backend, and says how that went.
---@return gpu.Backends
function gpu.backends() end

---Changes the settings that are given, for this Lua state, and gives them all.
---@param settings? gpu.Settings
---@return gpu.Settings
function gpu.configure(settings) end

---Waits for the work that is queued on the default device, and raises a pending error.
function gpu.sync() end

---One route to a device. It has the same fields on every backend; text that a driver does not give
---is `""`.
---@class (exact) gpu.Device
---@field id string such as `"cuda:0"`
---@field name string
---@field vendor string
---@field type "gpu"|"cpu"|"accelerator"
---@field backend gpu.BackendName
---@field driver string
---@field architecture string
---@field uuid string
---@field pci string its address on the bus
---@field integrated boolean
---@field memory integer bytes in all
---@field max_allocation integer bytes for one buffer
---@field shared_memory integer bytes for one group
---@field compute_units integer
---@field max_group_size integer
---@field subgroup_size integer
---@field f64 boolean whether it computes in `f64`
---@field atomics64 boolean
local device = {}

function device:sync() end

---The device's fields, and all that its vendor reports, under the vendor's names in lower case.
---@return table<string, string|integer|boolean|integer[]>
function device:properties() end

---This Lua state's use of the device's memory.
---@return gpu.Usage
function device:usage() end

---Waits, and returns cached memory to the driver.
function device:trim() end

---Bytes of a device's memory.
---@class (exact) gpu.Usage
---@field used integer by live buffers
---@field cached integer kept for later buffers
---@field peak integer the most that `used` has been
---@field free integer

---@class (exact) gpu.Backends
---@field cuda gpu.Backend
---@field hip gpu.Backend
---@field opencl gpu.Backend

---@class (exact) gpu.Backend
---@field available boolean whether it has a device
---@field library? string
---@field version? string
---@field compiler? string
---@field reason? string what is missing or failed

---@class (exact) gpu.Settings
---@field device? gpu.Selector|false the default device; `GPU_DEVICE`
---@field backends? gpu.BackendName[]|string those that may be opened; `GPU_BACKENDS`
---@field cache? string|false the folder for compiled kernels; `GPU_CACHE`
---@field log? "off"|"warning"|"info"|gpu.Logger what is logged, or where; `GPU_LOG`
---@field memory_limit? integer|false bytes on each device
---@field probe? number|false seconds that a driver may take to answer

---@alias gpu.Logger fun(level: "warning"|"info", message: string)

return gpu

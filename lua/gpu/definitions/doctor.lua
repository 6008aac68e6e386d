---@meta _
-- The doctor

---@class gpu
local gpu = {}

---Tries each driver in a child process, and says why a device is missing. With `from`, it diagnoses
---saved facts, or gives `nil` and the reason.
---@param options? {from?: string} `from` is a file that `report:save` wrote
---@return gpu.Report?
---@return string? reason
function gpu.doctor(options) end

---What the doctor found. It prints itself.
---@class (exact) gpu.Report
---@field ok boolean `false` when a finding is an error
---@field hardware gpu.Card[]
---@field backends gpu.Backends
---@field libraries gpu.Library[]
---@field devices gpu.Route[]
---@field gl? gpu.Drawing unless no OpenGL context could be asked
---@field findings gpu.Finding[] the worst first
local report = {}

---Writes the facts behind the report, as JSON.
---@param path string
---@return true?
---@return string? reason
function report:save(path) end

---@class (exact) gpu.Finding
---@field id string stable between releases
---@field severity "info"|"warning"|"error"
---@field message string
---@field evidence string
---@field fix string

---A card that the PCI bus or a driver shows.
---@class (exact) gpu.Card
---@field name string
---@field vendor string
---@field pci string
---@field vendor_id? integer
---@field device_id? integer
---@field driver string
---@field driver_version string
---@field works boolean
---@field devices string[] ids
---@field findings string[] ids

---An optional library that the doctor looked for.
---@class (exact) gpu.Library
---@field name string
---@field path? string its file, if it was found
---@field reason? string why it is not used

---A device as the doctor saw it.
---@class (exact) gpu.Route
---@field id string
---@field backend gpu.BackendName
---@field name string
---@field vendor string
---@field type string
---@field driver string
---@field architecture string
---@field pci string
---@field memory integer
---@field works boolean whether it ran a kernel
---@field default boolean

---What draws an OpenGL context, and which devices share with it.
---@class (exact) gpu.Drawing
---@field renderer string the card, in OpenGL's words
---@field version string
---@field system string `GLX`, `EGL` or `WGL`
---@field software boolean whether the CPU draws
---@field own boolean whether the context is the program's, and not one that the doctor made
---@field devices gpu.Pairing[]

---@class (exact) gpu.Pairing
---@field id string the device's
---@field direct boolean whether it can share with the context
---@field reason? string why not

-- A host's own calls of each driver, on 32-bit integers. The chunk takes embedding.so and a table
-- with `backend`, `library`, `ordinal`, `name` and, once there is one, `context`.
local host, native = ...

local driver = {}

local function call(name, ...)
  local code = host.call(native.library, name, ...) & 0xffffffff
  assert(code == 0, ("%s gave %d"):format(name, code))
end

-- For a function whose first argument takes its result.
local function make(through, name, ...)
  local result = host.room(8)
  through(name, result, ...)
  return (("j"):unpack(host.bytes(result)))
end

local function integers(room, count)
  return { table.unpack({ ("i4"):rep(count):unpack(host.bytes(room)) }, 1, count) }
end

if native.backend == "opencl" then
  local DEVICE_TYPE_ALL, DEVICE_NAME, BUFFER_CREATE_TYPE_REGION = 0xffffffff, 0x102b, 0x1220

  local function create(name, ...)
    local object = host.call(native.library, name, ...)
    return assert(object ~= 0 and object, name)
  end

  local function find_device()
    local platforms, id, name = host.room(8 * 16), host.room(8), host.room(256)
    call("clGetPlatformIDs", 16, platforms)
    for _, platform in ipairs { ("j"):rep(16):unpack(host.bytes(platforms)) } do
      assert(platform ~= 0, "the OpenCL loader does not list " .. native.name)
      if
        host.call(native.library, "clGetDeviceIDs", platform, DEVICE_TYPE_ALL, 1, id) & 0xffff == 0
      then
        local device = ("j"):unpack(host.bytes(id))
        call("clGetDeviceInfo", device, DEVICE_NAME, 256, name)
        if host.bytes(name):find(native.name, 1, true) then
          return device
        end
      end
    end
  end

  function driver.extensions()
    local DEVICE_EXTENSIONS, text = 0x1030, host.room(8192)
    call("clGetDeviceInfo", find_device(), DEVICE_EXTENSIONS, 8192, text)
    return host.bytes(text):match "^[^\0]*"
  end
  function driver.context()
    return create("clCreateContext", 0, 1, ("j"):pack(find_device()))
  end
  function driver.stream(properties)
    return create("clCreateCommandQueue", native.context, find_device(), properties)
  end
  function driver.allocate(bytes)
    return create("clCreateBuffer", native.context, 1, bytes)
  end
  function driver.part(memory, offset, bytes)
    return create(
      "clCreateSubBuffer",
      memory,
      0,
      BUFFER_CREATE_TYPE_REGION,
      ("jj"):pack(offset, bytes)
    )
  end
  function driver.fill(stream, memory, offset, count, value)
    call("clEnqueueFillBuffer", stream, memory, ("i4"):pack(value), 4, offset, 4 * count)
  end
  function driver.read(stream, memory, offset, count)
    local room = host.room(4 * count)
    call("clEnqueueReadBuffer", stream, memory, 1, offset, 4 * count, room)
    return integers(room, count)
  end
  function driver.finish(stream)
    call("clFinish", stream)
  end
  function driver.destroy(kind, object)
    local names = { context = "Context", stream = "CommandQueue", memory = "MemObject" }
    call("clRelease" .. names[kind], object)
  end
  return driver
end

local is_cuda = native.backend == "cuda"

-- The context is current only during the call, so the module must choose it for itself.
local function within(names, ...)
  if not is_cuda then
    return call(names[2], ...)
  end
  call("cuCtxPushCurrent_v2", native.context)
  call(names[1], ...)
  make(call, "cuCtxPopCurrent_v2")
end

function driver.context(primary)
  if not is_cuda then
    return 0
  elseif primary then
    return make(call, "cuDevicePrimaryCtxRetain", native.ordinal)
  end
  make(call, "cuCtxCreate_v2", 0, native.ordinal)
  return make(call, "cuCtxPopCurrent_v2")
end
function driver.current()
  return make(call, "cuCtxGetCurrent")
end
function driver.stream()
  local NON_BLOCKING = 1
  return make(within, { "cuStreamCreate", "hipStreamCreateWithFlags" }, NON_BLOCKING)
end
function driver.allocate(bytes)
  return make(within, { "cuMemAlloc_v2", "hipMalloc" }, bytes)
end
function driver.fill(stream, memory, offset, count, value)
  within({ "cuMemsetD32Async", "hipMemsetD32Async" }, memory + offset, value, count, stream)
end
function driver.read(stream, memory, offset, count)
  local room = host.room(4 * count)
  within({ "cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync" }, room, memory + offset, 4 * count, stream)
  driver.finish(stream)
  return integers(room, count)
end
function driver.finish(stream)
  within({ "cuStreamSynchronize", "hipStreamSynchronize" }, stream)
end
function driver.destroy(kind, object)
  if kind == "stream" then
    within({ "cuStreamDestroy_v2", "hipStreamDestroy" }, object)
  elseif kind == "memory" then
    within({ "cuMemFree_v2", "hipFree" }, object)
  elseif is_cuda then
    call("cuCtxDestroy_v2", object)
  end
end
return driver

-- Sizes past 32 bits, and launches past a grid's limits.
local devices = require "spec.support.devices"
local need = require "spec.support.need"

local MARK = [[kernel void mark(global uchar *x) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  x[i] += i % 251;
}]]

-- These fill a card's memory, so scripts/test runs the file #alone there.
devices.each(function(device)
  for _, size in ipairs { { 1e7, 3 }, { 3, 1e7 } } do
    it(("launches {%g, %g}"):format(size[1], size[2]), function()
      local x <close> = device:buffer("u8", 3e7 + 1)
      device:kernel(MARK)(size, x)
      local period = string.char(table.unpack(require("spec.support.check").list(250)))
      assert.is_true(x:tobytes() == ("\0" .. period):rep(3e7 // 251 + 1):sub(1, 3e7) .. "\0")
      if device.backend ~= "opencl" then
        device:kernel [[__global__ void last(unsigned char *x, unsigned width, unsigned height) {
          unsigned i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
          if (i == width - 1 && j == height - 1) x[width * height] = 9; }]](
          size,
          x,
          size[1],
          size[2]
        )
        assert.equal(9, x[#x])
      end
    end)
  end

  it("handles more than 2^32 elements", function()
    local count = (1 << 32) + 1024
    need(devices.is_card(device) and device.memory > 4 * count, "a card with 16 GiB", true)
    local x <close> = device:buffer("u8", count):fill(1)
    device:kernel(MARK)(count, x)
    local wide <close> = x:convert "u16"
    local copy <close> = x:clone()
    for _, i in ipairs { 1, 1 << 31, (1 << 31) + 1, 1 << 32, (1 << 32) + 1, count } do
      local want = 1 + (i - 1) % 251
      assert.same({ want, want, want }, { x[i], wide[i], copy[i] })
    end
    assert.equal(-2, x:view("i64"):fill(-2)[count // 8])
    assert.equal("end", x:sub(-3):write("end"):tobytes())
  end)
end, function(device)
  return not devices.is_simulated(device)
end)

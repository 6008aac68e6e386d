-- Damage that libpng only warns of, or does not notice, and oddities that change no sample.
local builder = require "spec.format.png_builder"
local files = require "spec.format.files"

local chunk = builder.chunk
local END = chunk("IEND", "")

-- Two rows of three bytes, each after its filter's number.
local ROWS = "\0\0\1\2" .. "\0\2\1\0"
local SAMPLES = "\0\1\2\2\1\0"
local STREAM = builder.deflate(ROWS)
local DATA = chunk("IDAT", STREAM)
local GRAY = builder.header(3, 2, 8, builder.GRAY)
local RGB = builder.header(1, 2, 8, builder.RGB)
local INDEXED = builder.header(3, 2, 8, builder.PALETTE)
local PALETTE = chunk("PLTE", "abcdefghi")

local function in_chunks_of(size, stream)
  local chunks = {}
  for start = 1, #stream, size do
    chunks[#chunks + 1] = chunk("IDAT", stream:sub(start, start + size - 1))
  end
  return table.concat(chunks)
end

local function flip(text, position)
  return text:sub(1, position - 1) .. string.char(text:byte(position) ~ 1) .. text:sub(position + 1)
end

describe("a PNG file", function()
  local folder = files.folder(before_each, after_each)

  local function loads(content, samples)
    assert.equal(samples or SAMPLES, assert(folder:load("odd.png", content)):tobytes())
  end
  local function refused(content, words)
    folder:refuses("damaged.png", content, words or "damaged")
  end

  it("has its zlib checksum verified, however its data is cut into chunks", function()
    local wrong = flip(STREAM, #STREAM - 4)
    for size = 1, #STREAM do
      loads(GRAY .. in_chunks_of(size, STREAM) .. END)
      refused(GRAY .. in_chunks_of(size, wrong) .. END)
      refused(GRAY .. in_chunks_of(size, STREAM:sub(1, -2)) .. END)
    end
  end)

  it("has that checksum verified after a flush, as a writer of streams leaves it", function()
    local function flushed(checksum)
      return GRAY
        .. chunk("IDAT", flip(STREAM, 3):sub(1, -5)) -- its block is no longer the last
        .. chunk("IDAT", "\0\0\0\xFF\xFF")
        .. chunk("IDAT", "")
        .. chunk("IDAT", "\1\0\0\xFF\xFF")
        .. chunk("IDAT", checksum)
        .. END
    end
    loads(flushed(STREAM:sub(-4)))
    refused(flushed(flip(STREAM:sub(-4), 1)))
  end)

  it("is refused when any byte of any of its chunks of data is wrong", function()
    local data = in_chunks_of(5, STREAM) .. chunk("IDAT", "")
    for position = 1, #data do
      refused(GRAY .. flip(data, position) .. END, "")
    end
  end)

  it("is refused when its header is smaller than its data", function()
    for size = 1, #STREAM do
      local data = in_chunks_of(size, STREAM) .. END
      refused(builder.header(3, 1, 8, builder.GRAY) .. data)
      refused(builder.header(1, 1, 8, builder.GRAY) .. data)
      refused(builder.header(3, 1, 1, builder.GRAY, true) .. data)
    end
  end)

  it("is refused when a pixel is past the end of its palette", function()
    loads(INDEXED .. PALETTE .. DATA .. END, "abcdefghighidefabc")
    refused(INDEXED .. chunk("PLTE", "abcdef") .. DATA .. END, "index 2 in a palette of 2")
  end)

  it("is refused when its transparency would be dropped or is in doubt", function()
    local clear = chunk("tRNS", "\0\1")
    refused(GRAY .. chunk("tRNS", "\1") .. DATA .. END)
    refused(GRAY .. DATA .. clear .. END)
    refused(GRAY .. clear .. chunk("tRNS", "\0\2") .. DATA .. END)
    refused(INDEXED .. clear .. PALETTE .. DATA .. END)
    refused(INDEXED .. PALETTE .. chunk("tRNS", "1234") .. DATA .. END)
  end)

  it("loads with the oddities that change no sample", function()
    loads(GRAY .. chunk("IDAT", STREAM .. "\0\0\0") .. END)
    loads(GRAY .. chunk("IDAT", "") .. DATA .. chunk("IDAT", "") .. END)
    loads(GRAY .. DATA .. chunk("tEXt", "Title\0late") .. chunk("prVt", "?") .. END .. "trailer")
    loads(GRAY .. chunk("iCCP", "broken") .. chunk("gAMA", "") .. PALETTE .. DATA .. END)
    loads(RGB .. PALETTE .. DATA .. END)
    local with_alpha = chunk("IDAT", builder.deflate "\0ab")
    local header = builder.header(1, 1, 8, builder.GRAY_ALPHA)
    loads(header .. chunk("tRNS", "\0\1") .. with_alpha .. END, "ab")
  end)
end)

-- What a process that is killed while it writes a file leaves behind.
local child = require "spec.support.child"
local files = require "spec.format.files"
local gpu = require "gpu"
local support = require "spec.doctor.support"

-- Past the limit on a file's size, the system kills the process in the middle of a write.
local KILLED_SAVE = [[
  local buffer = gpu.buffer("u8", 1 << 20)
  buffer:tobytes()
  assert(os.execute "prlimit --fsize=65536 --core=0 --pid $PPID")
  buffer:save "out/a.npy"]]

-- Stands in for a file system that has no unnamed files, as on macOS or over NFS.
local NO_UNNAMED_FILES = [[
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
int open(const char *path, int flags, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, flags);
  if ((flags & O_TMPFILE) == O_TMPFILE) return errno = EOPNOTSUPP, -1;
  return openat(AT_FDCWD, path, flags, __builtin_va_arg(rest, int));
}]]

describe("a save that is killed", function()
  local folder = files.folder(before_each, after_each)

  local function kill(script, setup)
    folder:write("child.lua", child.script(script))
    local output = folder:run(("mkdir -p out\n%s lua5.4 child.lua; kill -l $?"):format(setup or ""))
    assert.matches("XFSZ\n$", output)
  end
  local function listed()
    return folder:run "LC_ALL=C ls -A out"
  end
  local function save(name)
    assert(gpu.buffer("u8", { 7 }):save(folder:path("out/" .. name)))
  end
  local function without_unnamed_files()
    support.library(folder, "named.so", NO_UNNAMED_FILES)
    return "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=$PWD/named.so"
  end

  it("leaves nothing, or only the old file", function()
    kill(KILLED_SAVE)
    assert.equal("", listed())
    save "a.npy"
    kill(KILLED_SAVE)
    assert.equal("a.npy\n", listed())
    assert.equal(7, gpu.load(folder:path "out/a.npy")[1])
  end)

  it("leaves nothing in the kernel cache", function()
    local script = [[
      gpu.device()
      gpu.configure { cache = "out" }
      assert(os.execute "prlimit --fsize=16 --core=0 --pid $PPID")
      twice()]]
    kill(script, child.standin "cuda")
    assert.equal("out/entries\n", folder:run "find out -mindepth 1")
  end)

  it("leaves a part where files must have names, until the next save in that folder", function()
    local setup = without_unnamed_files()
    kill(KILLED_SAVE, setup)
    local part = assert(listed():match "^(%.gpu%-[%x-]+%.part)\n$")
    -- A part that is locked has a writer.
    folder:write("save.lua", child.script 'assert(gpu.buffer("u8", 1):save "out/b.npy")')
    folder:run(("%s flock -o out/%s lua5.4 save.lua"):format(setup, part))
    assert.equal(part .. "\nb.npy\n", listed())
    save "c.npy"
    assert.equal("b.npy\nc.npy\n", listed())
  end)

  it("leaves a part of another machine's until it has been still for an hour", function()
    folder:run [[mkdir out && cd out && touch .gpu-1-new.part
      touch -d '2 hours ago' .gpu-1-old.part .gpu-notes mine.part]]
    save "a.npy"
    assert.equal(".gpu-1-new.part\n.gpu-notes\na.npy\nmine.part\n", listed())
  end)
end)

-- Several vendors' drivers on one machine.
local check = require "spec.support.check"
local child = require "spec.support.child"
local need = require "spec.support.need"
local scratch = require "spec.support.scratch"
local support = require "spec.doctor.support"

local ALL_BACKENDS = support.ISOLATED
  .. "unset GPU_BACKENDS; export LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH\n"

describe("a vendor's runtime", function()
  local folder = scratch.folder(before_each, after_each)
  local LOUD = [[
    #include <stdio.h>
    __attribute__((constructor)) static void start(void) { puts("loaded"); }]]

  local function reason(backend, before)
    support.need_no_card()
    local script = "%s gpu.configure { backends = %q } print(gpu.backends().%s.reason)"
    return child.run(folder, script:format(before or "", backend, backend), ALL_BACKENDS)
  end
  local function install_hip()
    support.library(folder, "libhsa-runtime64.so.1", "")
    local flags = "-Wl,--no-as-needed -L. -l:libhsa-runtime64.so.1"
    support.library(folder, "libamdhip64.so.7", LOUD, { flags = flags })
  end

  it("is not loaded without an AMD card, and the doctor says so", function()
    install_hip()
    local expected = "no AMD card is present, so its runtime was not loaded"
    assert.equal(expected .. "\n", reason "hip")
    local hip = support.doctor(folder, ALL_BACKENDS .. "export GPU_BACKENDS=hip").backends.hip
    assert.same({ expected, folder:path "libamdhip64.so.7" }, { hip.reason, hip.library })
  end)

  it("is not loaded without an NVIDIA card", function()
    support.library(folder, "libcuda.so.580.95.05", LOUD)
    folder:run "ln -s libcuda.so.580.95.05 libcuda.so.1"
    assert.equal("no NVIDIA card is present, so its runtime was not loaded\n", reason "cuda")
  end)

  it("is loaded when it is an imitation, which may need no card", function()
    support.library(folder, "libamdhip64.so.7", LOUD)
    support.library(folder, "libcuda.so.1", LOUD)
    assert.matches("^loaded\n.*too old", reason "hip")
    assert.matches("^loaded\n.*too old", reason "cuda")
  end)

  it("is used when the program has loaded it", function()
    install_hip()
    assert.matches("^loaded\n.*too old", reason("hip", "package.loadlib('libamdhip64.so.7', '*')"))
  end)

  for _, node in ipairs { "kfd", "dxg" } do
    it("is loaded where only /dev/" .. node .. " shows the card", function()
      need(select(2, scratch.try "unshare -rm mount -t tmpfs none /dev"), "user namespaces", true)
      install_hip()
      local inside = ("mount -t tmpfs none /dev && touch /dev/%s && GPU_BACKENDS=hip lua5.4 -e %s"):format(
        node,
        scratch.quote "require('gpu').devices()"
      )
      check.contains(
        folder:run(ALL_BACKENDS .. "unshare -rm sh -c " .. scratch.quote(inside)),
        "loaded"
      )
    end)
  end
end)

describe("drivers that ship different copies of one library", function()
  local folder = scratch.folder(before_each, after_each)

  -- Only the new copy has `recent`. Each case marks it as newer in another way.
  local function make_copies(mark)
    folder:run "mkdir old new"
    local old, new = "int early(void) { return 1; }", "int recent(void) { return 2; }"
    local soname = "-Wl,-soname,libshared.so.1 "
    local script = mark == "symbol versions" and "-Wl,--version-script=%s.map" or ""
    folder:write("old.map", "V1 { early; };")
    folder:write("new.map", "V1 { early; }; V2 { recent; } V1;")
    local spare = mark ~= "symbols" and "int a, b, c;" or ""
    support.library(
      folder,
      "old/libshared.so.1",
      old .. spare,
      { flags = soname .. script:format "old" }
    )
    support.library(
      folder,
      "new/libshared.so.1",
      old .. new,
      { flags = soname .. script:format "new" }
    )
    if mark == "file name" then
      folder:run "for n in old/libshared.so.1.9 new/libshared.so.1.10; do \z
        mv ${n%.*} $n && ln -s ${n#*/} ${n%.*}; done"
    end
  end
  local function linking(age, tags)
    return ("%s/libshared.so.1 -Wl,--%s-new-dtags,-rpath,'$ORIGIN/%s'"):format(age, tags, age)
  end
  local function register(name, age, tags)
    local needs = { age == "new" and "recent" or "early" }
    support.register(folder, name, { NAME = name, DEPENDENCY = needs, flags = linking(age, tags) })
  end
  local function install(name, age)
    local text = ("int %s(void); int (*kept)(void) = %s;"):gsub(
      "%%s",
      age == "new" and "recent" or "early"
    )
    support.library(folder, name, text, { flags = linking(age, "enable") })
  end

  for mark, runtime in pairs {
    ["symbol versions"] = "libamdhip64.so.7",
    ["file name"] = "libcuda.so.1",
    symbols = "libamdhip64.so.7",
  } do
    it(("work after %s, which has the older by its %s"):format(runtime, mark), function()
      make_copies(mark)
      install(runtime, "old")
      register("Modern", "new", "disable")
      local script = "print(gpu.device('Modern').id)"
      assert.equal("opencl:0\n", child.run(folder, script, ALL_BACKENDS))
    end)
  end

  it("work when OpenCL has the older, and is opened first", function()
    make_copies "symbol versions"
    install("libamdhip64.so.7", "new")
    register("Aged", "old", "enable")
    local script = "print(gpu.device('opencl').name, gpu.backends().hip.reason)"
    assert.matches("^Aged\t.*it has no hip", child.run(folder, script, ALL_BACKENDS))
  end)

  it("work side by side under OpenCL, in either order and without the probe", function()
    make_copies "symbol versions"
    for _, names in ipairs { { "a", "b" }, { "b", "a" } } do
      register(names[1], "old", "disable")
      register(names[2], "new", "enable")
      local script = "gpu.configure { probe = false } print(#gpu.devices())"
      assert.equal("2\n", child.run(folder, script, support.ISOLATED))
      local report = support.doctor(folder, support.ISOLATED)
      assert.same({ true, true }, { report.devices[1].works, report.devices[2].works })
    end
  end)

  it("leave the doctor pointing at the cause when the program has loaded the older", function()
    support.need_no_card()
    make_copies "symbol versions"
    local cpu = { "CL_DEVICE_TYPE_CPU" }
    support.register(
      folder,
      "cpu",
      { TYPE = cpu, DEPENDENCY = { "recent" }, flags = linking("new", "enable") }
    )
    local script = [[package.loadlib("./old/libshared.so.1", "*") print(gpu.doctor())]]
    local output = child.run(folder, script, support.ISOLATED):gsub("%s+", " ")
    assert.matches("no CPU driver works.* Fix: See library%-unloadable", output)
    assert.is_nil(output:find "None is needed")
  end)
end)

local translate = require "gpu.translate"

local function resource(name)
  local file <close> = assert(io.open("kernels/" .. name))
  return file:read("a")
end

local function run(text, request)
  request = request or {}
  request.text, request.file, request.resource = text, "main.cl", resource
  request.dialect = request.dialect or "cuda"
  return translate(request)
end

local function problem(text, request)
  local done, result = pcall(run, text, request)
  assert.is_false(done, text)
  assert.is_table(result, result)
  return result
end

local function inside(statements)
  return "kernel void k(global float *p, global half *h) {\n" .. statements .. "\n}"
end

describe("translation", function()
  it("describes each kernel", function()
    local kernels = run([[
      kernel void plain(global int *x) {}
      kernel __attribute__((reqd_work_group_size(2 * 4, sizeof(short), 1)))
      void tiled(local int *t) {}
    ]]).kernels
    assert.same({ { name = "x", type = "global int *" } }, kernels[1].parameters)
    assert.is_nil(kernels[1].group)
    assert.same({ 8, 2, 1 }, kernels[2].group)
    assert.same({ false, true }, { kernels[1].cooperative, kernels[2].cooperative })
  end)

  it("takes from the prelude only what is used", function()
    assert.matches("__gpu_rootn", run(inside "*p = rootn(*p, 3);").source)
    assert.not_matches("__gpu_rootn", run(inside "*p = pown(*p, 3);").source)
  end)

  it("keeps the user's lines", function()
    local source = run(inside '#line 500 "other.lua"\nint marker;', { line = 7 }).source
    assert.matches('#line 500 "other.lua"\nint marker', source, 1, true)
  end)

  it("applies build options", function()
    local text = "#if __FAST_RELAXED_MATH__ && __GPU_TRANSLATED__\n_Static_assert(sizeof 1.0 == 4);"
    local flags = { "-cl-fast-relaxed-math", "-cl-single-precision-constant", "-cl-mad-enable" }
    text = text .. "\n#else\n#error\n#endif"
    assert.same({ "--prec-div=false", "--prec-sqrt=false" }, run(text, { flags = flags }).flags)
    assert.same({}, run(text, { flags = flags, dialect = "hip" }).flags)
    assert.equal("not supported", problem("", { flags = { "-cl-std=CL2.0" } }).kind)
    assert.equal("compile error", problem("", { flags = { "--fast" } }).kind)
  end)

  it("spells printf's vectors and longs for the vendor", function()
    local source = run(inside [[printf("%5.1v2hlf %ld %hhx%%\n", (float2)(1), 2L, 3);]]).source
    assert.matches([["%5.1f,%5.1f %lld %x%%\012"]], source, 1, true)
  end)

  it("handles long chains, and refuses deep nesting", function()
    assert.is_string(run(inside("*p = 1" .. (" + *p"):rep(20000) .. ";")).source)
    assert.is_string(run(inside(("if (*p) p++; else "):rep(5000) .. ";")).source)
    for _, opener in ipairs { "(", "{", "!", "p[", "(int)", "struct {" } do
      assert.matches("nested more than", problem(inside(opener:rep(5000))).message)
    end
  end)

  it("gives a constant sampler the value of another", function()
    local text = "constant sampler_t a = 0x15; constant sampler_t b = a; kernel void k() {}"
    assert.matches("%f[%w]b%W+21u", run(text).source)
  end)

  it("names the OpenCL route in a refusal", function()
    local text = "\nkernel void k(read_only image1d_t picture) {}"
    assert.same({
      kind = "not supported",
      message = "main.cl:2: 'image1d_t' (images other than 2D and 3D) cannot be translated from OpenCL C to CUDA; "
        .. 'the same card runs it as device "opencl:1"',
    }, problem(text, { route = "opencl:1" }))
    local message = problem(text, { dialect = "hip" }).message
    assert.matches("to HIP; an OpenCL driver for the card would run it$", message)
  end)

  it("carries inline PTX and a register budget over to CUDA alone", function()
    local text = [[
      kernel __attribute__((reqd_work_group_size(64, 2, 1), gpu_resident_groups(3)))
      void k(global uint *class) {
      #ifdef __GPU_PTX__
        __asm__ __volatile__("add.u32 %0, " "%1, %2;" : "=r"(*class) : "r"(1), "r"(2) : "memory");
      #endif
      }]]
    local cuda, hip = run(text).source, run(text, { dialect = "hip" }).source
    assert.matches('asm volatile%("add.u32 %%0, " "%%1, %%2;" +: "=r" .*: "memory" %);', cuda)
    assert.matches("__launch_bounds__(128, 3)", cuda, 1, true)
    assert.matches("__launch_bounds__(128)", hip, 1, true)
    assert.not_matches("add.u32", hip)
    local refusal = problem(inside 'asm volatile("exit;");', { dialect = "hip" })
    assert.matches("main.cl:2: inline assembly cannot be translated", refusal.message)
  end)

  it("reads the empty sections of inline PTX", function()
    local source = run(inside 'asm("a" ::: "memory"); asm("b" :: "r"(1));').source
    assert.matches('asm%("a" +: +: +: "memory" %); asm%("b" +: +: "r" %(1%)%);', source)
  end)

  it("is older than OpenCL 2 by the macros for versions", function()
    run "#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0 || CL_VERSION_3_0 != 300\n#error\n#endif"
  end)

  it("gives HIP's compiler a value wherever a function may end", function()
    local open, closed = "int f(int x) { if (x) return 1; }", "int f(int x) { return 1; }"
    assert.matches("return {}; }", run(open, { dialect = "hip" }).source, 1, true)
    assert.not_matches("return {};", run(closed, { dialect = "hip" }).source, 1, true)
  end)

  for statements, construct in pairs {
    ["void f(read_write image2d_t a);"] = "a 'read_write' image (OpenCL 2)",
    ["*p = *h;"] = "a half value",
    ["*h = 1;"] = "a half value",
    ["*p = 1.0h;"] = "a half value",
    ["half4 v;"] = "'half4' (half arithmetic)",
    ["*p = work_group_reduce_add(*p);"] = "'work_group_reduce_add' (OpenCL 2)",
    ["atomic_int n;"] = "'atomic_int' (OpenCL 2)",
    ["*p = get_sub_group_size();"] = "'get_sub_group_size' (sub-groups)",
    ["static int n = 0;"] = "the program-scope variable 'n'",
    ['asm("prefetch.L2 [%0];" : : "l"(p));'] = "inline assembly with an operand that is no number",
    ["for (;;) *p = ({ break; 1; });"] = "a jump that may leave a statement expression",
    ["float x __attribute__((endian(host)));"] = "the attribute 'endian'",
    ["#pragma pack(1)"] = "#pragma pack",
    ['#pragma push_macro("A")'] = "#pragma push_macro",
    ['*p = sizeof L"ab";'] = 'the string L"ab"',
    ["*p = 'ab';"] = "the wide or multi-character constant 'ab'",
    ["typedef float4 loose __attribute__((aligned(4)));"] = "a typedef that lowers",
    ["typedef int wide __attribute__((aligned(8))); wide a[2];"] = "an array of a type whose size",
    ["struct __attribute__((packed)) later;"] = "a layout attribute that comes before",
    ["struct __attribute__((packed)) { char c; int v[2]; } s = {1, {*p}};"] = "an initialiser for an array",
    ["struct __attribute__((packed)) { int v[2]; char c; } s[] = {{{1}}, {{*p}}};"] = "an initialiser for an array",
    ["enum __attribute__((aligned(16))) e { A };"] = "an aligned enumeration",
    ["enum { A = 0xffffffffffffffff };"] = "an enumerator of 2^63 or more",
    ['printf("%n", p);'] = "the printf conversion '%n'",
    ["constant union { int i; float f; } u = {.f = 1};"] = "a constant union",
  } do
    it("refuses " .. statements, function()
      local result = problem(inside(statements))
      assert.equal("not supported", result.kind)
      assert.matches("main.cl:2: " .. construct, result.message, 1, true)
    end)
  end

  for statements, message in pairs {
    ["*p = missing;"] = "use of undeclared identifier 'missing'",
    ["flaot x;"] = "unknown type name 'flaot'",
    ["*p = 1"] = "expected ';' before '}'",
    ["int4 v = (float4)(1);"] = "cannot convert float4 to int4; use convert_int4",
    ["float4 v = (float4)(1, 2);"] = "float4 takes 4 elements, got 2",
    ["float2 v; v.z = 1;"] = "float2 has no component 'z'",
    ["float2 v; v.xx = v;"] = "cannot assign to a swizzle that repeats a component",
    ["int4 v; v.xyz.hi.y = 1;"] = "the expression cannot be assigned to",
    ["char2 v; v = mul24(v, v);"] = "no overload of 'mul24' takes (char2, char2)",
    ["*p = *p % 2;"] = "invalid operands to '%' (float and int)",
    ["*p = dot(p, p);"] = "no overload of 'dot' takes (global float *, global float *)",
    ["const int n = 1; n = 2;"] = "cannot assign to a read-only int",
    ["int n = 2, a[n];"] = "the size of an array must be an integer constant",
    ["int a[1] = {1, 2};"] = "too many initialisers for int[1]",
    ["struct { image2d_t all[2]; } s = {1};"] = "image2d_t has no member to initialise",
    ["goto nowhere;"] = "use of undeclared label 'nowhere'",
    ["int f(void); f();"] = "the function 'f' is never defined",
    ["local int n = 1;"] = "the local variable 'n' cannot have an initialiser",
    ['printf("%d");'] = "argument 2 of printf does not fit its conversion",
  } do
    it("reports " .. message, function()
      local expected = { kind = "compile error", message = "main.cl:2: " .. message }
      assert.same(expected, problem(inside(statements)))
    end)
  end

  it("answers damaged source with a result or a message, never an internal error", function()
    local file <close> = assert(io.open("spec/translate/kernels.cl"))
    local kernels = {}
    for kernel in file:read("a"):gmatch("\n_*kernel .-\n}") do
      kernels[#kernels + 1] = require("gpu.source.lex")(kernel, "", 1)
    end
    math.randomseed(1)
    for _ = 1, 600 do
      local tokens, words = kernels[math.random(#kernels)], {}
      for index, token in ipairs(tokens) do
        words[index] = (token.first and "\n" or "") .. token.text
      end
      words[math.random(#words)] = math.random(3) == 1 and "" or words[math.random(#words)]
      local text = "#define TILE 4\nsize_t flat_index(void) { return 0; }"
        .. table.concat(words, " ")
      local _, result = pcall(run, text)
      assert.is_table(result, tostring(result) .. text)
    end
  end)
end)

"""The same work in CuPy and PyTorch, by the method of measure.lua. Prints "name seconds".

usage: peers.py cupy|torch first|large
       peers.py cupy map|use
       peers.py cupy|torch serve PROCESSOR    reads names, and prints the seconds of a batch of each
"""
import os
import statistics
import sys
import time

SAXPY = open(__file__.replace("peers.py", "floor/saxpy.cu")).read()


def timed(run, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        run()
    synchronize()
    return time.perf_counter() - start


def report(name, run):
    timed(run, 5)
    print(name, statistics.median(timed(run, 5) for _ in range(15)) / 5)


if sys.argv[1] == "cupy":
    import cupy
    import numpy

    synchronize = cupy.cuda.Device().synchronize
    x, y = cupy.ones(256, "f4"), cupy.zeros(256, "f4")
    saxpy, arguments = cupy.RawKernel(SAXPY, "saxpy"), (numpy.uint32(256), numpy.float32(1), x, y)
    saxpy((1,), (256,), arguments)
    assert float(y[-1]) == 1
    empty = lambda: cupy.empty(1 << 20, "f4")
    upload = lambda values: cupy.asarray(values, "f4")
else:
    import torch

    synchronize = torch.cuda.synchronize
    x, y = torch.ones(256, device="cuda"), torch.zeros(256, device="cuda")
    assert float(y.add_(x)[-1]) == 1
    empty = lambda: torch.empty(1 << 20, device="cuda")
    upload = lambda values: torch.tensor(values, dtype=torch.float32, device="cuda")

if sys.argv[2] == "serve":
    values = [i * 0.5 for i in range(1, 1000001)]
    array = upload(values)
    assert array.tolist() == values
    batches = {
        "launch": (lambda: saxpy((1,), (256,), arguments), 1000),
        "pool": (empty, 1000),
        "to_device": (lambda: upload(values), 1),
        "to_table": (array.tolist, 1),
        "add": (lambda: x + y, 1000),
        "sum": (lambda: float(x.sum()), 100),
    }
    os.sched_setaffinity(0, {int(sys.argv[3])})
    for name in sys.stdin:
        print(timed(*batches[name.strip()]), flush=True)

if sys.argv[2] == "large":
    library = cupy if sys.argv[1] == "cupy" else torch
    if library is sys.modules.get("cupy"):
        random = lambda *shape: cupy.random.rand(*shape, dtype="f4")
        sort = lambda keys: keys.sort()
    else:
        random = lambda *shape: torch.rand(*shape, device="cuda")
        sort = torch.sort
    x, y, keys, matrix = random(1 << 28), random(1 << 28), random(1 << 26), random(4096, 4096)
    report("add", lambda: x + y)
    report("sum", lambda: float(x.sum()))
    report("dot", lambda: float(x.dot(y)))
    report("max", lambda: float(x.max()))
    report("cumsum", lambda: library.cumsum(x, 0))
    report("random", lambda: random(1 << 28))
    report("sort", lambda: sort(keys + 0))
    report("matmul", lambda: matrix @ matrix)

if sys.argv[2] == "map":

    @cupy.fuse()
    def fused(a, b):
        return cupy.sqrt(a * a + b * b) * 0.5 + 1

    x, y = cupy.random.rand(1 << 28, dtype="f4"), cupy.random.rand(1 << 28, dtype="f4")
    made, want = fused(x, y), (float(x[-1]) ** 2 + float(y[-1]) ** 2) ** 0.5 * 0.5 + 1
    assert made.dtype == "f4" and abs(float(made[-1]) - want) < 1e-5
    report("fuse", lambda: fused(x, y))

if sys.argv[2] == "use":
    x, y = upload([1, 2, 3]), upload([4, 5, 6])
    assert int((-cupy.asarray([1], "i2"))[0]) == -1
    add_up = cupy.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "add_up")
    update = cupy.ElementwiseKernel("float32 a, float32 x", "float32 y", "y += a * x", "update")
    for name, want, work in (
        ("add", 9, lambda: (x + y)[2]),
        ("sum", 6, lambda: add_up(x)),
        ("map", 19, lambda: cupy.fuse(kernel_name="formula")(lambda a, b: a * b + 1)(x, y)[2]),
        ("kernel", 12, lambda: update(2, x, y)[2]),
    ):
        start = time.perf_counter()
        got = float(work())
        print(name, time.perf_counter() - start)
        assert got == want, name

"""The cases of numerics.lua in CuPy or PyTorch, by the same method. Prints "name seconds".

usage: numerics.py cupy|torch CASE...
"""
import math
import statistics
import sys
import time

if sys.argv[1] == "cupy":
    import cupy as xp

    synchronize = xp.cuda.Device().synchronize
    normal = lambda shape, wide: xp.random.standard_normal(shape, dtype="f8" if wide else "f4")
    eye = lambda n, like: xp.eye(n, dtype=like.dtype)
    svd = lambda a: xp.linalg.svd(a, full_matrices=False)
    lstsq = lambda a, b: xp.linalg.lstsq(a, b, rcond=None)
else:
    import torch as xp

    synchronize = xp.cuda.synchronize
    normal = lambda shape, wide: xp.randn(shape, device="cuda", dtype=xp.float64 if wide else xp.float32)
    eye = lambda n, like: xp.eye(n, dtype=like.dtype, device="cuda")
    svd = lambda a: xp.linalg.svd(a, full_matrices=False)
    lstsq = xp.linalg.lstsq


def batch(work, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    synchronize()
    return (time.perf_counter() - start) / repeats


for case in sys.argv[2:]:
    name, element, lengths = case.split(":")
    shape, wide = [int(length) for length in lengths.split("x")], element in ("f64", "c128")
    a = normal(shape, wide)
    if element[0] == "c":
        a = a + 1j * normal(shape, wide)
    if "fft" in name:
        function, operands = getattr(xp.fft, name), (a,)
    else:
        function = {"svd": svd, "lstsq": lstsq}.get(name) or getattr(xp.linalg, name)
        if name not in ("qr", "svd", "lstsq"):
            a = a @ a.swapaxes(-1, -2) / shape[-2] + eye(shape[-2], a)
        operands = (a, normal(shape[:-1] + [4], wide)) if name in ("solve", "lstsq") else (a,)
    work = lambda: function(*operands)
    batch(work, 1)
    repeats = min(math.ceil(0.005 / batch(work, 1)), 20)
    batch(work, repeats)
    print(case, statistics.median(batch(work, repeats) for _ in range(5)), flush=True)

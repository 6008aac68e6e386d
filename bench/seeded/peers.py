"""The seeded benchmark's peers. Each line of input is a request in JSON, and gets one line back.

usage: peers.py cupy,torch|numpy
  {"case": ...}        makes its operands, runs it once in each peer, and gives each one's checksum
  {"peer", "calls"}    gives the seconds of that many calls of the last case
"""
import importlib
import json
import math
import sys
import time
import warnings

NAMES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "c64": "complex64",
         "i32": "int32", "i64": "int64", "u8": "uint8", "bool": "bool"}


class Peer:
    def __init__(self, name):
        self.name, self.xp = name, importlib.import_module(name)
        self.is_torch = name == "torch"
        self.random = None if self.is_torch else self.xp.random.default_rng(1)
        self.wait = lambda: None
        if name != "numpy":
            self.wait = self.xp.cuda.synchronize if self.is_torch else self.xp.cuda.Device().synchronize

    def dtype(self, element):
        return getattr(self.xp, NAMES[element]) if self.is_torch else self.xp.dtype(NAMES[element])

    def cast(self, array, element):
        return array.to(self.dtype(element)) if self.is_torch else array.astype(self.dtype(element))

    def count_up(self, count):
        return self.xp.arange(count, **({"device": "cuda"} if self.is_torch else {}))

    def fill(self, operand, count):
        h = (self.count_up(count) * 0x3E3779B1 + operand["salt"]) & 0xFFFFFFFF
        h = ((h ^ h >> 15) * 0x2C1B3C6D) & 0xFFFFFFFF
        h = (h ^ h >> 13) >> 8
        values, element = operand["values"], operand["type"]
        if values in ("index", "hot"):
            return h // 10 % operand["range"] * (h % 10 < (10 if values == "index" else 1))
        if values == "count":
            return self.cast(h % 32 == 0, element)
        if element == "bool":
            return self.cast(h % 2, element)
        if element[0] in "iu":
            return self.cast(h % 256 if element == "u8" else h, element)
        return self.cast(self.cast(h, "f32") * 2**-23 + (0.5 if values == "positive" else -1), element)

    def make(self, operand):
        flat = self.fill(operand, math.prod(operand["stored"]) + operand["offset"])
        if operand["values"] == "sorted":
            return flat.sort()[0] if self.is_torch else self.xp.sort(flat)
        view = flat[operand["offset"] :].reshape(operand["stored"])
        if operand["layout"] == "sliced":
            view = view[(slice(None),) * (operand["d"] - 1) + (slice(None, None, 2),)]
        order = [d - 1 for d in operand["order"]]
        view = view.permute(order) if self.is_torch else view.transpose(order)
        if operand["values"] == "dominant":
            n = operand["shape"][2]
            view /= 2 * n
            view[:, self.count_up(n), self.count_up(n)] += 1
        return self.xp.broadcast_to(view, operand["shape"]) if operand["layout"] == "broadcast" else view

    def begin(self, case):
        """Gives the result's count, a weighted sum of it and its size; or why this peer cannot run it."""
        source = case["torch" if self.is_torch else "xp"]
        if not source or case["type"] == "bf16" and not self.is_torch:
            return "it has no such call"
        try:
            names = {operand["name"]: self.make(operand) for operand in case.get("operands") or []}
            names.update(xp=self.xp, k=case["d"] - 1, dtype=self.dtype(case["type"]), random=self.random)
            self.run = eval("lambda: " + source, names)
            result = self.run()
            if self.name == "numpy" and case["type"] == "f16":  # it would add columns in f16
                wide = {name: self.cast(names[name], "f32") for name in "ab" if name in names}
                result = eval(source, {**names, **wide})
            if not hasattr(result, "reshape"):
                return [1, result, abs(result)]
            flat = result.reshape(-1)
            flat = self.cast(flat.real, "f64") + case["shift"]
            return [len(flat), float((flat * (self.count_up(len(flat)) % 7 + 1)).sum()), float(abs(flat).sum())]
        except Exception as error:
            return repr(error)[:200]

    def end(self):
        self.run = None
        if self.name == "cupy":
            self.xp.get_default_memory_pool().free_all_blocks()
        elif self.is_torch:
            self.xp.cuda.empty_cache()

    def time(self, calls):
        run = self.run
        self.wait()
        start = time.perf_counter()
        for _ in range(calls):
            run()
        self.wait()
        return time.perf_counter() - start


def finite(answer):
    return answer if isinstance(answer, str) or all(map(math.isfinite, answer)) else answer[:1] + [0, 0]


warnings.simplefilter("ignore")
peers = {name: Peer(name) for name in sys.argv[1].split(",")}
for line in sys.stdin:
    request = json.loads(line)
    if "case" in request:
        for peer in peers.values():
            peer.end()
        answer = {name: finite(peer.begin(request["case"])) for name, peer in peers.items()}
    else:
        answer = [peers[request["peer"]].time(request["calls"])]
    print(json.dumps(answer), flush=True)

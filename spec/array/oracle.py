"""Answers spec/array/numpy.lua. A request is one line: an expression, and then for each operand its
name, type, shape and bytes in hex, all between tabs. An answer is one line too."""
import sys
import warnings

import numpy as np

NAMES = {"bool": "bool", "c64": "complex64", "c128": "complex128"}
for kind, word, sizes in (("f", "float", (16, 32, 64)), ("i", "int", (8, 16, 32, 64)), ("u", "uint", (8, 16, 32, 64))):
    NAMES.update({kind + str(bits): word + str(bits) for bits in sizes})


def read(element, shape, text):
    data = bytes.fromhex(text)
    if element == "bf16":  # the upper half of a float
        flat = (np.frombuffer(data, "uint16").astype("uint32") << 16).view("float32")
    else:
        flat = np.frombuffer(data, NAMES[element])
    return flat.reshape([int(length) for length in shape.split()]).copy()


def wide(array):
    """The same values in a type in which NumPy's own rounding does not matter."""
    return array.astype({"f": "float64", "c": "complex128"}.get(array.dtype.kind, array.dtype))


def write(result):
    result = np.asarray(result)
    kind = result.dtype.kind
    values = wide(result) if kind in "fc" else result.astype("int64")
    return "\t".join([kind, " ".join(map(str, result.shape)), values.tobytes().hex()])


warnings.simplefilter("ignore")
for line in sys.stdin:
    source, *parts = line.rstrip("\n").split("\t")
    try:
        names = {parts[i]: read(*parts[i + 1 : i + 4]) for i in range(0, len(parts), 4)}
        names.update(np=np, wide=wide)
        *statements, last = source.split(";")
        exec("\n".join(statement.strip() for statement in statements), names)
        results = eval("(" + last + ")", names)
        answer = "\t".join(map(write, results if isinstance(results, tuple) else (results,)))
    except Exception as error:
        answer = "error: " + " ".join(repr(error).split())
    print(answer, flush=True)

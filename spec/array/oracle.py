"""Answers spec/array/numpy.lua. A request is a line, and then the bytes of its operands. The line has an
expression, and for each operand its name, type, shape and size, all between tabs. An answer is a line
with each result's kind, shape and size, and then their bytes."""
import sys
import warnings

import numpy as np

NAMES = {"bool": "bool", "c64": "complex64", "c128": "complex128"}
for kind, word, sizes in (("f", "float", (16, 32, 64)), ("i", "int", (8, 16, 32, 64)), ("u", "uint", (8, 16, 32, 64))):
    NAMES.update({kind + str(bits): word + str(bits) for bits in sizes})


def read(element, shape, data):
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
    return "\t".join([kind, " ".join(map(str, result.shape)), str(values.nbytes)]), values.tobytes()


warnings.simplefilter("ignore")
for line in sys.stdin.buffer:
    source, *parts = line.decode().rstrip("\n").split("\t")
    given = [(*parts[i : i + 3], sys.stdin.buffer.read(int(parts[i + 3]))) for i in range(0, len(parts), 4)]
    try:
        names = {name: read(*operand) for name, *operand in given}
        names.update(np=np, wide=wide)
        *statements, last = source.split(";")
        exec("\n".join(statement.strip() for statement in statements), names)
        results = eval("(" + last + ")", names)
        answers = [write(result) for result in (results if isinstance(results, tuple) else (results,))]
    except Exception as error:
        answers = [("error: " + " ".join(repr(error).split()), b"")]
    head = "\t".join(text for text, _ in answers) + "\n"
    sys.stdout.buffer.write(head.encode() + b"".join(data for _, data in answers))
    sys.stdout.buffer.flush()

"""The models of examples/classifier.lua and examples/transformer.lua, in PyTorch and in doubles.

usage: models.py MODEL
It reads the parameters from model/, and its other inputs from the current folder. It writes the
loss there, and the gradient to gradient/.
"""
import pathlib
import sys

import numpy
import torch
import torch.nn.functional as F


def load(path):
    values = torch.from_numpy(numpy.load(path))
    return values.double() if values.is_floating_point() else values.long() - 1


def classifier(m):
    scores = F.relu(load("points.npy") @ m["w1"] + m["b1"]) @ m["w2"] + m["b2"]
    return F.cross_entropy(scores, load("labels.npy")[:, 0])


def transformer(m):
    def normalize(x):
        return F.rms_norm(x, x.shape[-1:], eps=1e-5)

    batch = load("batch.npy")
    x = F.embedding(batch[:, :-1], m["letters"]) + m["places"]
    for n in "12":
        parts = (normalize(x) @ m["qkv" + n]).chunk(3, -1)
        heads = [part.unflatten(-1, (4, -1)).transpose(1, 2) for part in parts]
        mixed = F.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + mixed.transpose(1, 2).flatten(2) @ m["mix" + n]
        x = x + F.relu(normalize(x) @ m["up" + n]) @ m["down" + n]
    return F.cross_entropy((normalize(x) @ m["out"]).flatten(0, 1), batch[:, 1:].flatten())


model = {path.stem: load(path).requires_grad_() for path in pathlib.Path("model").iterdir()}
loss = {"classifier": classifier, "transformer": transformer}[sys.argv[1]](model)
loss.backward()
numpy.save("loss.npy", loss.detach().reshape(1).numpy())
for name, value in model.items():
    numpy.save(f"gradient/{name}.npy", value.grad.numpy())

"""The whole programs in PyTorch or in JAX.

usage: peers.py torch|jax
It reads lines of "name repeats", and prints the seconds of each such batch. A program is compiled at
its first batch.
"""
import functools
import os
import sys
import time

LAYERS, BATCH, ROWS, WIDTH = (784, 1024, 1024, 10), 256, 65536, 1024
SHAPES = [shape for pair in zip(LAYERS, LAYERS[1:]) for shape in (pair, pair[1:])]


class Torch:
    def __init__(self):
        global torch, pytorch
        import pytorch
        import torch

        torch.set_default_device("cuda")
        torch._dynamo.config.automatic_dynamic_shapes = False
        assert torch.get_float32_matmul_precision() == "highest"

    def wait(self, _):
        torch.cuda.synchronize()

    def formula(self):
        return functools.partial(pytorch.formula, torch.randn(1 << 26), torch.randn(1 << 26))

    def softmax(self):
        return functools.partial(pytorch.softmax, torch.randn(ROWS, WIDTH))

    def layer_norm(self):
        return functools.partial(pytorch.layer_norm, torch.randn(ROWS, WIDTH), *torch.randn(2, WIDTH))

    def attention(self):
        return functools.partial(pytorch.attention, *torch.randn(3, 16, 2048, 64).half() / 3)

    def adam(self, shapes=[(1 << 24,)] * 4):
        makers = (torch.randn, torch.randn, torch.zeros, torch.zeros)
        lists = [[make(shape) for shape in shapes] for make in makers]
        return functools.partial(pytorch.adam, *lists, torch.zeros(1))

    def small_adam(self):
        return self.adam(SHAPES)

    def step(self, **options):
        """As its users write it, with the library's own layers and optimizer."""
        layers = [torch.nn.Linear(*pair) for pair in zip(LAYERS, LAYERS[1:])]
        model = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
        optimizer = torch.optim.Adam(model.parameters(), **options)
        x, y = torch.randn(BATCH, LAYERS[0]), torch.randint(10, (BATCH,))

        def step():
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()

        return step

    def replay(self):
        self.kept = step = self.step(fused=True, capturable=True)
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            for _ in range(3):
                step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        return graph.replay


class Jax:
    def __init__(self):
        global jax, jnp
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax
        import jax.numpy as jnp
        import numpy

        jax.config.update("jax_default_matmul_precision", "highest")
        self.wait, self.random = jax.block_until_ready, numpy.random.default_rng(1)

    def normal(self, *shape, scale=1):
        return jax.device_put(self.random.standard_normal(shape, "f4") * scale)

    def formula(self):
        formula = jax.jit(lambda x, y: (x * x + y * y) ** 0.5 * 0.5 + 1)
        return functools.partial(formula, self.normal(1 << 26), self.normal(1 << 26))

    def softmax(self):
        return functools.partial(jax.jit(jax.nn.softmax), self.normal(ROWS, WIDTH))

    def layer_norm(self):
        @jax.jit
        def layer_norm(x, gain, bias):
            scale = jax.lax.rsqrt(x.var(1, keepdims=True) + 1e-5)
            return (x - x.mean(1, keepdims=True)) * scale * gain + bias

        given = self.normal(ROWS, WIDTH), self.normal(WIDTH), self.normal(WIDTH)
        return functools.partial(layer_norm, *given)

    @staticmethod
    def update(state, slopes):
        weights, means, squares, steps = state
        steps = steps + 1
        size = 0.001 * jnp.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        means = [0.9 * mean + 0.1 * slope for mean, slope in zip(means, slopes)]
        squares = [0.999 * square + 0.001 * slope * slope for square, slope in zip(squares, slopes)]
        weights = [w - size * m / (jnp.sqrt(s) + 1e-8) for w, m, s in zip(weights, means, squares)]
        return weights, means, squares, steps

    def in_place(self, function, shapes, *rest):
        """Each call gives its memory to the next."""
        scales = [[shape[0] ** -0.5 for shape in shapes], [0] * len(shapes), [0] * len(shapes)]
        state = [[self.normal(*shape, scale=s) for shape, s in zip(shapes, row)] for row in scales]
        state, compiled = (*state, self.normal(1, scale=0)), jax.jit(function, donate_argnums=0)
        self.wait(state)

        def run():
            nonlocal state
            state = compiled(state, *rest)
            return state

        return run

    def adam(self, shapes=[(1 << 24,)] * 4):
        return self.in_place(self.update, shapes, [self.normal(*shape) for shape in shapes])

    def small_adam(self):
        return self.adam(SHAPES)

    def replay(self):
        def loss(w, x, y):
            first = jax.nn.relu(x @ w[0] + w[1])
            scores = jax.nn.relu(first @ w[2] + w[3]) @ w[4] + w[5]
            picked = jnp.take_along_axis(scores, y, 1)
            return (jax.nn.logsumexp(scores, 1, keepdims=True) - picked).mean()

        def step(state, x, y):
            return self.update(state, jax.grad(loss)(state[0], x, y))

        y = jax.device_put(self.random.integers(10, size=(BATCH, 1), dtype="i4"))
        return self.in_place(step, SHAPES, self.normal(BATCH, LAYERS[0]), y)


peer, programs = {"torch": Torch, "jax": Jax}[sys.argv[1]](), {}
for line in sys.stdin:
    name, repeats = line.split()
    run = programs[name] = programs.get(name) or getattr(peer, name)()
    start = time.perf_counter()
    for _ in range(int(repeats)):
        result = run()
    peer.wait(result)
    print(time.perf_counter() - start, flush=True)

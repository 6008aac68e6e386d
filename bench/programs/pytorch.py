"""The programs of gpu.lua in PyTorch, with the same plain operations."""
import torch


# program: formula
@torch.compile
def formula(x, y):
    return (x * x + y * y) ** 0.5 * 0.5 + 1


# program: softmax
@torch.compile
def softmax(x):
    e = (x - x.amax(1, keepdim=True)).exp()
    return e / e.sum(1, keepdim=True)


# program: layer_norm
@torch.compile
def layer_norm(x, gain, bias):
    variance = x.var(1, keepdim=True, correction=0)
    return (x - x.mean(1, keepdim=True)) * (variance + 1e-5).rsqrt() * gain + bias


# program: attention
@torch.no_grad()
def attention(q, k, v):
    return q.matmul(k.mT).softmax(-1).matmul(v)


# program: adam
@torch.compile
@torch.no_grad()
def adam(weights, slopes, means, squares, steps):
    steps += 1
    size = 0.001 * (1 - 0.999**steps).sqrt() / (1 - 0.9**steps)
    for w, slope, mean, square in zip(weights, slopes, means, squares):
        mean.copy_(0.9 * mean + 0.1 * slope)
        square.copy_(0.999 * square + 0.001 * slope * slope)
        w -= size * mean / (square.sqrt() + 1e-8)


# program: network
def loss(w, x, y):
    first = (x @ w[0] + w[1]).relu()
    second = (first @ w[2] + w[3]).relu()
    scores = second @ w[4] + w[5]
    return (scores.logsumexp(1, keepdim=True) - scores.gather(1, y)).mean()


def step(weights, means, squares, steps, x, y):
    value = loss(weights, x, y)
    adam(weights, torch.autograd.grad(value, weights), means, squares, steps)
    return value


# program: none

"""Makes a photograph of 4096 by 4096 pixels in a folder, and times Pillow on it. Prints "name figure"."""
import os
import statistics
import sys
import time

import numpy as np
from PIL import Image


def report(name, work, rounds):
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(name, statistics.median(seconds))


# As in a photograph, detail comes at every scale, the colours vary less than the light, and the sensor adds noise.
random, planes = np.random.default_rng(1), np.zeros((3, 4096, 4096), "f4")
for side in 8, 32, 128, 512, 2048:
    for plane in planes:
        layer = Image.fromarray(random.standard_normal((side, side), "f4") * 80 / side**0.5)
        plane += np.asarray(layer.resize((4096, 4096), Image.BICUBIC))
pixels = np.stack([planes[0] + planes[1] / 3, planes[0], planes[0] + planes[2] / 3], 2)
pixels = (pixels + 128 + 1.5 * random.standard_normal(pixels.shape, "f4")).clip(0, 255).astype("u1")
os.chdir(sys.argv[1])
np.save("photograph", pixels)
Image.fromarray(pixels).save("photograph.jpg", quality=90)
report("png", lambda: Image.fromarray(pixels).save("pillow.png"), 1)
print("bytes", os.path.getsize("pillow.png"))
report("jpeg", lambda: np.asarray(Image.open("photograph.jpg")), 5)
np.save("decoded", np.asarray(Image.open("photograph.jpg")))

-- The arguments of each example of release 0.1. With these it saved the files of 0.1/results.
return {
  blur = "in.png blur.png 1",
  heat = "9 12 heat.npy",
  histogram = "in.png",
  kmeans = "3000 5",
  mandelbrot = "mandelbrot.png 36",
  matmul = "19 matmul.npy",
  nbody = "20 5 nbody.npy",
  options = "100000",
  overlap = "10 2 overlap.npy",
  pathtracer = "pathtracer.png 12 4",
  picture = "in.png picture.png",
  softmax = "600 20",
  split = "1000",
}

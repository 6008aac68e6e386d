/* Complex arithmetic on the CPU, with NumPy's results. kernels/lua/complex.cl is the devices'. */
#ifndef GPU_BASE_COMPLEX_MATH_H
#define GPU_BASE_COMPLEX_MATH_H

#include "base/element.h"

gpu_complex gpu_complex_add(gpu_complex a, gpu_complex b);
gpu_complex gpu_complex_subtract(gpu_complex a, gpu_complex b);
gpu_complex gpu_complex_multiply(gpu_complex a, gpu_complex b);
gpu_complex gpu_complex_divide(gpu_complex a, gpu_complex b);
gpu_complex gpu_complex_power(gpu_complex a, gpu_complex b);

gpu_complex gpu_complex_exp(gpu_complex z);
gpu_complex gpu_complex_log(gpu_complex z);
gpu_complex gpu_complex_sqrt(gpu_complex z);

#endif

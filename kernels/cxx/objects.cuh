// Goes before a C++ program that names texture or surface objects, so that both vendors' names
// work.
#ifdef __CUDACC_RTC__
typedef unsigned long long cudaTextureObject_t, hipTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t, hipSurfaceObject_t;
#else
typedef hipTextureObject_t cudaTextureObject_t;
typedef hipSurfaceObject_t cudaSurfaceObject_t;
#endif

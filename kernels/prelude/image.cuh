// Images. A kernel gets the address of a `gpu_image_objects` (src/backend/image.h), which has a
// texture object for each sampler. Its types have the numbers of src/base/element.h.

struct __gpu_picture {
  enum { f16 = 0, f32 = 1, i8 = 3, i16 = 4, i32 = 5, u8 = 7, u16 = 8, u32 = 9 };
  unsigned long long textures[2][4], surface;
  int size[3], channels, type;
};
template <int D> struct __gpu_image { const __gpu_picture *__restrict__ of; };

template <int D> __gpu_inline int __gpu_image_width(__gpu_image<D> image) {
  return image.of->size[0];
}

template <int D> __gpu_inline int __gpu_image_height(__gpu_image<D> image) {
  return image.of->size[1];
}

__gpu_inline int __gpu_image_depth(__gpu_image<3> image) {
  return image.of->size[2];
}

__gpu_inline __gpu_vector<int, 2> __gpu_image_dim(__gpu_image<2> image) {
  return {{image.of->size[0], image.of->size[1]}};
}
__gpu_inline __gpu_vector<int, 4> __gpu_image_dim(__gpu_image<3> image) {
  return {{image.of->size[0], image.of->size[1], image.of->size[2], 0}};
}

// These two give the CLK_ constants of macros.cl.
template <int D> __gpu_inline int __gpu_image_channel_order(__gpu_image<D> image) {
  return image.of->channels == 1 ? 0x10B0 : image.of->channels == 2 ? 0x10B2 : 0x10B5;
}

template <int D> __gpu_inline int __gpu_image_channel_data_type(__gpu_image<D> image) {
  switch (image.of->type) {
  case __gpu_picture::u8: return 0x10D2;
  case __gpu_picture::u16: return 0x10D3;
  case __gpu_picture::i8: return 0x10D7;
  case __gpu_picture::i16: return 0x10D8;
  case __gpu_picture::i32: return 0x10D9;
  case __gpu_picture::u32: return 0x10DC;
  case __gpu_picture::f16: return 0x10DD;
  default: return 0x10DE;
  }
}

// The four words of a texel, which are floats or integers as the texture has them.
#ifdef __CUDACC_RTC__
#define __gpu_fetch_as(type, kind)                                                                 \
  if constexpr (D == 2)                                                                            \
    asm("tex.2d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"                                 \
        : kind(v.s[0]), kind(v.s[1]), kind(v.s[2]), kind(v.s[3])                                   \
        : "l"(texture), "f"(at[0]), "f"(at[1]));                                                   \
  else                                                                                             \
    asm("tex.3d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"                         \
        : kind(v.s[0]), kind(v.s[1]), kind(v.s[2]), kind(v.s[3])                                   \
        : "l"(texture), "f"(at[0]), "f"(at[1]), "f"(at[D - 1]))
template <class T, int D>
__gpu_inline __gpu_vector<T, 4> __gpu_texel(unsigned long long texture, const float *at) {
  __gpu_vector<T, 4> v;
  if constexpr (T(0.5f) != 0) {
    __gpu_fetch_as("f32", "=f");
  } else if constexpr (T(-1) < T(1)) {
    __gpu_fetch_as("s32", "=r");
  } else {
    __gpu_fetch_as("u32", "=r");
  }
  return v;
}
#else
template <class T, int D>
__gpu_inline __gpu_vector<T, 4> __gpu_texel(unsigned long long texture, const float *at) {
  float4 v;
  if constexpr (D == 2)
    v = tex2D<float4>((hipTextureObject_t)texture, at[0], at[1]);
  else
    v = tex3D<float4>((hipTextureObject_t)texture, at[0], at[1], at[2]);
  return {{__gpu_bits<T, float>(v.x), __gpu_bits<T, float>(v.y), __gpu_bits<T, float>(v.z),
           __gpu_bits<T, float>(v.w)}};
}
#endif

// Only the objects whose edge repeats take normalized coordinates.
template <class T, int D, class C, int N>
__gpu_inline __gpu_vector<T, 4> __gpu_read_image(__gpu_image<D> image, unsigned sampler,
                                                 __gpu_vector<C, N> place) {
  constexpr bool whole = C(0.5f) == 0;
  const unsigned mode = sampler >> 1 & 7, edge = mode == 0 ? 0 : (mode - 1) & 3;
  const bool normalized = !whole && sampler & 1, linear = !whole && sampler & 0x20;
  float at[D];
#pragma unroll
  for (int d = 0; d < D; d++) {
    at[d] = whole ? place.s[d] + 0.5f : place.s[d];
    if (normalized && edge < 2) at[d] *= image.of->size[d];
    if (!normalized && edge >= 2) at[d] /= image.of->size[d];
  }
  const __gpu_vector<T, 4> v = __gpu_texel<T, D>(image.of->textures[linear][edge], at);
  const int channels = image.of->channels;
  return {{v.s[0], channels < 2 ? T(0) : v.s[1], channels < 4 ? T(0) : v.s[2],
           channels < 4 ? T(1) : v.s[3]}};
}

// A channel as it lies in memory, in the low bits.
__gpu_inline unsigned __gpu_channel(float x, int type) {
  const float unit = x > 0 ? x < 1 ? x : 1 : 0;
  if (type == __gpu_picture::u8) return (unsigned)rintf(unit * 255);
  if (type == __gpu_picture::u16) return (unsigned)rintf(unit * 65535);
#ifdef __CUDACC_RTC__
  if (type == __gpu_picture::f16) return __gpu_to_half<__gpu_to_nearest>(x);
#endif
  return __gpu_bits<unsigned>(x);
}
__gpu_inline unsigned __gpu_channel(int x, int type) {
  const int most = type == __gpu_picture::i8    ? 127
                   : type == __gpu_picture::i16 ? 32767
                                                : 0x7fffffff;
  return x > most ? most : x < -most - 1 ? -most - 1 : x;
}
__gpu_inline unsigned __gpu_channel(unsigned x, int) {
  return x;
}

// NVIDIA's surfaces take a texel's bytes. AMD's take a word for each channel, and round halves.
#ifdef __CUDACC_RTC__
#define __gpu_store_as(form, values)                                                               \
  if constexpr (D == 2)                                                                            \
    asm volatile("sust.b.2d." form ".zero [%0, {%1, %2}], " values ";" ::"l"(picture.surface),     \
                 "r"(at[0] * bytes), "r"(at[1]), "r"(0), "r"(low), "r"(high), "r"(word[2]),        \
                 "r"(word[3]), "h"((unsigned short)low)                                            \
                 : "memory");                                                                      \
  else                                                                                             \
    asm volatile("sust.b.3d." form ".zero [%0, {%1, %2, %3, %3}], " values                         \
                 ";" ::"l"(picture.surface),                                                       \
                 "r"(at[0] * bytes), "r"(at[1]), "r"(at[D - 1]), "r"(low), "r"(high),              \
                 "r"(word[2]), "r"(word[3]), "h"((unsigned short)low)                              \
                 : "memory")
template <int D>
__gpu_inline void __gpu_store_texel(const __gpu_picture &picture, const int *at,
                                    const unsigned *word) {
  const int type = picture.type;
  const bool is_byte = type == __gpu_picture::u8 || type == __gpu_picture::i8;
  const bool is_short =
      type == __gpu_picture::u16 || type == __gpu_picture::i16 || type == __gpu_picture::f16;
  const int bytes = picture.channels * (is_byte ? 1 : is_short ? 2 : 4);
  unsigned low = word[0], high = word[1];
  if (is_byte) low = (word[0] & 255) | (word[1] & 255) << 8 | (word[2] & 255) << 16 | word[3] << 24;
  if (is_short) low = (word[0] & 65535) | word[1] << 16, high = (word[2] & 65535) | word[3] << 16;
  if (bytes == 1) {
    __gpu_store_as("b8", "{%8}");
  } else if (bytes == 2) {
    __gpu_store_as("b16", "{%8}");
  } else if (bytes == 4) {
    __gpu_store_as("b32", "{%4}");
  } else if (bytes == 8) {
    __gpu_store_as("v2.b32", "{%4, %5}");
  } else {
    __gpu_store_as("v4.b32", "{%4, %5, %6, %7}");
  }
}
#else
template <int D>
__gpu_inline void __gpu_store_texel(const __gpu_picture &picture, const int *at,
                                    const unsigned *word) {
  auto surface = (unsigned __attribute__((address_space(4))) *)picture.surface;
  const float4::Native_vec_ texel = {__gpu_bits<float>(word[0]), __gpu_bits<float>(word[1]),
                                     __gpu_bits<float>(word[2]), __gpu_bits<float>(word[3])};
  if constexpr (D == 2)
    __ockl_image_store_2D(surface, int2::Native_vec_{at[0], at[1]}, texel);
  else
    __ockl_image_store_3D(surface, int4::Native_vec_{at[0], at[1], at[2], 0}, texel);
}
#endif

template <int D, int N, class T>
__gpu_inline void __gpu_write_image(__gpu_image<D> image, __gpu_vector<int, N> place,
                                    __gpu_vector<T, 4> colour) {
  unsigned word[4];
#pragma unroll
  for (int i = 0; i < 4; i++) word[i] = __gpu_channel(colour.s[i], image.of->type);
  __gpu_store_texel<D>(*image.of, place.s, word);
}

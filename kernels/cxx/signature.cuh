// Goes before each C++ program, so that the compiler itself says what a parameter or a variable
// is. Naming `__gpu_signature<n, __gpu_of<decltype(&kernel)>::codes>` puts one number for each
// parameter into a symbol of the binary, where gpu.program.signatures reads it.
//
// A code holds, from the lowest bit: the kind (3 bits), the element type (4; 15 for none), the
// lanes (5), whether it is writable (1), the alignment (13), and the size.
struct __half;
struct __half2;

namespace __gpu_describe {
typedef unsigned long long code;
enum : code { value, boolean, pointer, local, unusable, no_element = 15 };

template <class...> struct valid { typedef void type; };

template <code Element, code Lanes = 1> struct numbers {
  static constexpr code bits = Element << 3 | Lanes << 7;
};
template <class T, class = void> struct element : numbers<no_element> {};
template <class T>
struct integer : numbers<(T(-1) < T(0) ? 3 : 7) + (sizeof(T) == 8 ? 3 : sizeof(T) / 2)> {};
template <class T, code Lanes> struct vector : numbers<(element<T>::bits >> 3 & 15), Lanes> {};
template <bool> struct when {};
template <> struct when<true> { typedef void type; };

template <> struct element<::__half> : numbers<0> {};
template <> struct element<::__half2> : numbers<0, 2> {};
template <> struct element<float> : numbers<1> {};
template <> struct element<double> : numbers<2> {};
template <> struct element<bool> : numbers<7> {};
template <> struct element<char> : numbers<3> {};
#define __GPU_VECTORS(name, T)                                                                     \
  template <> struct element<::name##1> : vector<T, 1> {};                                         \
  template <> struct element<::name##2> : vector<T, 2> {};                                         \
  template <> struct element<::name##3> : vector<T, 3> {};                                         \
  template <> struct element<::name##4> : vector<T, 4> {};
#define __GPU_INTEGERS(name, T)                                                                    \
  template <> struct element<signed T> : integer<signed T> {};                                     \
  template <> struct element<unsigned T> : integer<unsigned T> {};                                 \
  __GPU_VECTORS(name, signed T) __GPU_VECTORS(u##name, unsigned T)
__GPU_INTEGERS(char, char)
__GPU_INTEGERS(short, short)
__GPU_INTEGERS(int, int)
__GPU_INTEGERS(long, long)
__GPU_INTEGERS(longlong, long long)
__GPU_VECTORS(float, float)
__GPU_VECTORS(double, double)
#undef __GPU_VECTORS
#undef __GPU_INTEGERS
template <class T>
struct element<T, typename when<__is_enum(T)>::type> : element<__underlying_type(T)> {};

// The translator's types.
template <class T> struct element<T, typename T::__gpu_is_half> : numbers<0> {};
template <class T>
struct element<T, typename valid<typename T::__gpu_element>::type>
    : vector<typename T::__gpu_element, T::__gpu_lanes> {};

template <class T, class = void> struct extent { static constexpr code bits = 1 << 13 | 1 << 26; };
template <class T> struct extent<T, typename when<(sizeof(T) > 0)>::type> {
  static constexpr code bits = code(alignof(T)) << 13 | code(sizeof(T)) << 26;
};

template <class T> struct object {
  static constexpr code bits = element<T>::bits | extent<T>::bits | 1 << 12;
};
template <class T> struct object<const T> {
  static constexpr code bits = object<T>::bits & ~code(1 << 12);
};
template <class T> struct object<volatile T> : object<T> {};
template <class T> struct object<const volatile T> : object<const T> {};

template <class T, class = void> struct parameter {
  static constexpr code bits = value | object<T>::bits;
};
template <> struct parameter<bool> { static constexpr code bits = boolean | object<bool>::bits; };
template <class T> struct parameter<T *> {
  static constexpr code bits = pointer | object<T>::bits;
};
template <class T> struct parameter<T *__restrict__> : parameter<T *> {};
template <class T> struct parameter<T &> {
  static constexpr code bits = unusable | object<T>::bits;
};
template <class T> struct parameter<T, typename valid<typename T::__gpu_pointee>::type> {
  static constexpr code bits = local | object<typename T::__gpu_pointee>::bits;
};

template <code...> struct list {};

// A variable gives its element's code, after the lengths of its dimensions.
template <class T, code... Lengths> struct variable {
  typedef list<Lengths..., object<T>::bits> codes;
};
template <class T, decltype(sizeof(0)) Length, code... Lengths>
struct variable<T[Length], Lengths...> : variable<T, Lengths..., Length> {};

template <class T> struct of;
template <class T> struct of<T *> : variable<T> {};
template <class... T> struct of<void (*)(T...)> { typedef list<parameter<T>::bits...> codes; };
} // namespace __gpu_describe

template <class T> using __gpu_of = __gpu_describe::of<T>;
template <int, class> __device__ char __gpu_signature;

// Whether calling a real function through our declaration of it is sound. Ours spell handles and
// callbacks `void *`, enums `int`, and device addresses as integers; all else must agree in size.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

template <class Type, class = void> constexpr bool is_sized = false;
template <class Type>
constexpr bool is_sized<Type, std::enable_if_t<std::is_scalar_v<Type>>> = true;

template <class Ours, class Real> constexpr bool same_value() {
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Real>) {
    return std::is_void_v<Ours> && std::is_void_v<Real>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Real>) {
    using OurTarget = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    using RealTarget = std::remove_cv_t<std::remove_pointer_t<Real>>;
    if constexpr (is_sized<OurTarget> && is_sized<RealTarget>)
      return same_value<OurTarget, RealTarget>();
    else
      return std::is_same_v<OurTarget, RealTarget> ||
             (std::is_void_v<OurTarget> && !is_sized<RealTarget>);
  } else if constexpr (std::is_pointer_v<Ours>) {
    return false;
  } else {
    return std::is_scalar_v<Real> && sizeof(Ours) == sizeof(Real) && // NOLINT(bugprone-sizeof-*)
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Real>;
  }
}

template <class OurResult, class... Ours, class RealResult, class... Reals>
constexpr bool same_call(OurResult (*)(Ours...), RealResult (*)(Reals...)) {
  if constexpr (sizeof...(Ours) != sizeof...(Reals))
    return false;
  else
    return same_value<OurResult, RealResult>() && (same_value<Ours, Reals>() && ...);
}

#define CHECK_FUNCTION(result, name, parameters)                                                   \
  static_assert(same_call(static_cast<result(*) parameters>(nullptr), &name), #name);
#define CHECK_CONSTANT(name, value) static_assert((name) == (value), #name);
#define CHECK_FIELD(Ours, ours, Real, real)                                                        \
  static_assert(offsetof(Ours, ours) == offsetof(Real, real) &&                                    \
                    sizeof(decltype(std::declval<Ours>().ours)) ==                                 \
                        sizeof(decltype(std::declval<Real>().real)),                               \
                #real);

// A vector load that stays in its register. Only kernel source files include it.
#pragma once

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// GCC would load a value again for each of its uses, which slows a loop that loads limit.
template <class T>
[[gnu::always_inline]] inline Batch<T> load_once(const T* values) {
  auto loaded = Batch<T>::load_unaligned(values).data;
#ifdef __x86_64__
  asm("" : "+v"(loaded));
#endif
  return loaded;
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd

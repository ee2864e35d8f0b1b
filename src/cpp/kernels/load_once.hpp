// A vector load that stays in its register. Only kernel source files include it.
#pragma once

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// GCC would load a value again for each of its uses, which slows a loop that loads limit.
[[gnu::always_inline]] inline Floats load_once(const float* values) {
  auto loaded = Floats::load_unaligned(values).data;
#ifdef __x86_64__
  asm("" : "+v"(loaded));
#endif
  return loaded;
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd

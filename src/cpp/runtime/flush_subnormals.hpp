// Treats subnormal numbers as 0 on this thread, for the life of the object.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace facsfast {

// Many x86 CPUs take a hundred cycles over each subnormal. ARM's have no such penalty.
class [[maybe_unused]] FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() : before_(_mm_getcsr()) { _mm_setcsr(before_ | results | operands); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned results = 0x8000, operands = 0x40;
  unsigned before_;
#endif
};

}  // namespace facsfast

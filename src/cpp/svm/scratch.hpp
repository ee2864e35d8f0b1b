// Large working arrays that cost little to obtain.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

#include "facsfast/aligned.hpp"

namespace facsfast {

// Faulting in small pages costs several times the copy that fills them. It is only a hint.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
  madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

// Aligned and not initialised, so that pages which are never used are never touched.
template <class T>
class Scratch {
 public:
  // Room for `count` values. Growing loses the contents.
  T* reserve(std::size_t count) {
    if (count > capacity_) {
      capacity_ = 0;
      values_.reset();
      values_.reset(AlignedAllocator<T>().allocate(count));
      capacity_ = count;
      prefer_huge_pages(data(), count * sizeof(T));
    }
    return data();
  }
  T* data() const { return values_.get(); }

 private:
  struct Release {
    void operator()(T* memory) const { AlignedAllocator<T>().deallocate(memory, 0); }
  };
  std::unique_ptr<T, Release> values_;
  std::size_t capacity_ = 0;
};

}  // namespace facsfast

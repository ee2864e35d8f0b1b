// Storage that starts on a cache line, so that no vector load straddles two.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace facsfast {

constexpr std::size_t widest_vector_bytes = 64;

// Rounds a count up to whole vectors of the widest instruction set, and so of every set.
template <class T>
constexpr std::size_t padded(std::size_t count) {
  constexpr std::size_t lanes = widest_vector_bytes / sizeof(T);
  return (count + lanes - 1) / lanes * lanes;
}

template <class T>
struct AlignedAllocator {
  using value_type = T;
  AlignedAllocator() = default;
  template <class U>
  explicit AlignedAllocator(const AlignedAllocator<U>&) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* memory, std::size_t) { ::operator delete(memory, alignment); }
  bool operator==(const AlignedAllocator&) const = default;

 private:
  static constexpr std::align_val_t alignment{widest_vector_bytes};
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

}  // namespace facsfast

// Tiles bound the scratch memory, and are the tasks that threads share.
#pragma once

#include <algorithm>
#include <cstddef>

#include "facsfast/aligned.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

constexpr std::size_t divide_up(std::size_t count, std::size_t size) {
  return (count + size - 1) / size;
}

// One axis of the output, cut into tiles of `size`; the last may be shorter.
struct Tiling {
  std::size_t outputs, size;

  // Tiles of nearly equal sizes, each a multiple of `unit` and not much over `most`.
  static Tiling even(std::size_t outputs, std::size_t most, std::size_t unit) {
    const std::size_t size = divide_up(outputs, divide_up(outputs, most));
    return {outputs, std::min(outputs, divide_up(size, unit) * unit)};
  }

  std::size_t count() const { return divide_up(outputs, size); }
  Range operator[](std::size_t tile) const {
    return {tile * size, std::min(size, outputs - tile * size)};
  }
};

// Lays out aligned arrays of T in scratch memory, which is counted in floats.
template <class T>
class ScratchLayout {
 public:
  // Reserves an array, and returns where it starts.
  std::size_t add(std::size_t count) {
    const std::size_t start = size_;
    size_ += padded<T>(count);
    return start;
  }
  std::size_t floats() const { return size_ * (sizeof(T) == sizeof(float) ? 1 : 2); }
  static T* at(float* scratch, std::size_t start) { return reinterpret_cast<T*>(scratch) + start; }

 private:
  std::size_t size_ = 0;
};

// The calling thread's scratch. It is kept, since fresh pages cost more than a small image does.
inline float* thread_scratch(std::size_t floats) {
  thread_local AlignedVector<float> scratch;
  if (scratch.size() < floats) scratch = AlignedVector<float>(floats);
  return scratch.data();
}

}  // namespace facsfast::gabor

// A way to compute some of a bank's maps, one tile of the output at a time. Tiles bound the
// scratch memory, and are the tasks that threads share.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

constexpr std::size_t divide_up(std::size_t count, std::size_t size) {
  return (count + size - 1) / size;
}

// One axis of the output, cut into tiles of `size`; the last may be shorter.
struct Tiling {
  std::size_t outputs, size;

  std::size_t count() const { return divide_up(outputs, size); }
  Range operator[](std::size_t tile) const {
    return {tile * size, std::min(size, outputs - tile * size)};
  }
  // The pixels under a tile's kernels, mirrored ones included.
  std::size_t reach(std::size_t stride, std::size_t radius) const {
    return (size - 1) * stride + 2 * radius + 1;
  }
};

class TiledFilter {
 public:
  virtual ~TiledFilter() = default;

  virtual std::size_t tiles() const = 0;
  virtual std::size_t scratch_size() const = 0;
  virtual void run(const Frame& frame, std::size_t tile, float* scratch) const = 0;
};

}  // namespace facsfast::gabor

#include "kernels/project.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;

void project_points(const float* generic, const float* influence, const float* moves,
                    std::size_t anchors, std::size_t size, const float* projection, float* out) {
  for (std::size_t i = 0; i < size; i += Floats::size) {
    Floats x = Floats::load_aligned(generic + i), y = Floats::load_aligned(generic + size + i),
           z = Floats::load_aligned(generic + 2 * size + i);
    for (std::size_t anchor = 0; anchor < anchors; ++anchor) {
      const Floats weight = Floats::load_aligned(influence + anchor * size + i);
      x += weight * moves[3 * anchor];
      y += weight * moves[3 * anchor + 1];
      z += weight * moves[3 * anchor + 2];
    }
    const auto apply = [&](const float* row) {
      return x * row[0] + y * row[1] + z * row[2] + row[3];
    };
    const Floats depth = apply(projection + 8);
    (apply(projection) / depth).store_aligned(out + i);
    (apply(projection + 4) / depth).store_aligned(out + size + i);
    depth.store_aligned(out + 2 * size + i);
  }
}

}  // namespace

template <>
const ProjectKernels& ProjectKernels::on<simd::target>() {
  static constexpr ProjectKernels table{project_points};
  return table;
}

}  // namespace facsfast

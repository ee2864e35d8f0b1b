#include "facsfast/image.hpp"
#include "kernels/resample.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

std::size_t checked_side(std::size_t side) {
  require(side >= 2 && side <= 1024 && side % 2 == 0, "side must be even, from 2 to 1,024");
  return side;
}

// The same map for a plane of another size, and an output that is `share` times coarser.
Affine for_plane(Affine map, const ImageView& full, const ImageView& plane, double share) {
  const auto rescale = [&](double* row, std::size_t size, std::size_t full_size) {
    const double scale = size < full_size ? 0.5 : 1;
    const double centre = (share - 1) / 2 * (row[0] + row[1]) + row[2];
    row[0] *= share * scale;
    row[1] *= share * scale;
    row[2] = (centre + 0.5) * scale - 0.5;
  };
  rescale(map.data(), plane.columns, full.columns);
  rescale(map.data() + 3, plane.rows, full.rows);
  return map;
}

}  // namespace

ColourCropper::ColourCropper(std::size_t side)
    : side_(checked_side(side)), resampler_(side * side), samples_(3 * side * side) {}

void ColourCropper::crop(const std::array<ImageView, 3>& planes, const Affine& map,
                         std::span<const float, 12> mix, std::span<float> out) {
  const std::size_t pixels = side_ * side_;
  require_size(out.size(), 3 * pixels, "out");
  const bool halved = planes[1].columns < planes[0].columns || planes[1].rows < planes[0].rows;
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const std::size_t share = halved && i > 0 ? 2 : 1;
    resampler_.affine(planes[i], for_plane(map, planes[0], planes[i], static_cast<double>(share)),
                      side_ / share,
                      std::span(samples_).subspan(i * pixels, pixels / (share * share)));
  }
  const float* first = samples_.data();
  active<ResampleKernels>().mix_planes(first, first + pixels, first + 2 * pixels, side_, halved,
                                       mix.data(), out.data());
}

}  // namespace facsfast

#include "kernels/border_index.hpp"
#include "kernels/grid_access.hpp"
#include "kernels/interpolation.hpp"

namespace facsfast {
namespace {

using simd::Doubles;

// As in SciPy's ndimage, a position is mirrored before it is rounded up. Under `reflect` it is
// left alone within a pixel beyond the far edge.
[[gnu::always_inline]] inline Doubles nearest_index(Doubles position, double length, Border border) {
  const Doubles shifted = simd::tamed(position) + 0.5, rounded = xsimd::floor(shifted);
  const Doubles index = simd::border_index(rounded, length, border);
  if (border != Border::symmetric && border != Border::reflect) return index;
  const Doubles before = simd::border_index(rounded - 1.0, length, border);
  auto tied = shifted == rounded;
  if (border == Border::reflect) tied = tied & ((before < length - 1) | (position < 0.0));
  return xsimd::select(tied, xsimd::max(index, before), index);
}

// A pixel is `parts` pieces of `bytes` each, which the compiler moves without a call.
template <std::size_t bytes>
bool copy_pieces(const GridReading grid, std::size_t element, Border border, const void* fill,
                 const Tile& tile) {
  const std::size_t parts = grid.channels * element / bytes;
  const std::ptrdiff_t step = grid.channel_stride * static_cast<std::ptrdiff_t>(element);
  const auto* const data = static_cast<const char*>(grid.data);
  char piece[bytes];
  for (std::size_t i = 0; i < bytes; ++i) piece[i] = static_cast<const char*>(fill)[i % element];
  bool filled = false;
  simd::for_each_position(
      tile, grid.axes, grid.canvas.columns, [&](const auto& positions, std::size_t pixel, std::size_t count) {
        Doubles offset(0.0);
        Doubles::batch_bool_type shown(true);
        for (std::size_t axis = 0; axis < grid.axes; ++axis) {
          const Doubles position = positions(axis), shifted = position + 0.5;
          const double length = grid.lengths[axis];
          shown = shown & (border == Border::constant ? (shifted >= 0.0) & (shifted < length)
                                                      : xsimd::isfinite(position));
          offset += nearest_index(position, length, border) * grid.strides[axis];
        }
        const simd::LaneOffsets offsets(offset * static_cast<double>(element));
        const std::uint64_t mask = shown.mask();
        filled |= !xsimd::all(shown);
        char* out = static_cast<char*>(grid.canvas.data) + pixel * parts * bytes;
        for (std::size_t part = 0; part < parts; ++part, out += bytes) {
          const char* channel = data + static_cast<std::ptrdiff_t>(part) * step;
          for (std::size_t lane = 0; lane < count; ++lane) {
            const char* from = (mask >> lane & 1U) != 0 ? channel + offsets.at[lane] : piece;
            __builtin_memcpy(out + lane * parts * bytes, from, bytes);
          }
        }
      });
  return filled;
}

bool copy(const GridReading& grid, Border border, const void* fill, const Tile& tile) {
  return simd::with_type(grid.type, [&](auto element) {
    constexpr std::size_t size = sizeof element;
    return grid.channels == 3 && grid.channel_stride == 1
               ? copy_pieces<3 * size>(grid, size, border, fill, tile)
               : copy_pieces<size>(grid, size, border, fill, tile);
  });
}

}  // namespace

template <>
const NearestKernels& NearestKernels::on<simd::target>() {
  static constexpr NearestKernels table{facsfast::copy};
  return table;
}

}  // namespace facsfast

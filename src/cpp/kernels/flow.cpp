#include "kernels/flow.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;
constexpr std::size_t width = FlowWindow::side, area = FlowWindow::size;

float inside(float position, std::size_t side) {
  const auto last = static_cast<float>(side - width - 1);
  return position > 1 ? (position < last ? position : last) : 1;  // NaN goes to 1
}

float mean_product(const float* a, const float* b) {
  Floats sum(0.0F);
  for (std::size_t i = 0; i < area; i += Floats::size) {
    sum += Floats::load_aligned(a + i) * Floats::load_aligned(b + i);
  }
  return xsimd::reduce_add(sum) / area;
}

void remove_mean(float* values) {
  Floats sum(0.0F);
  for (std::size_t i = 0; i < area; i += Floats::size) sum += Floats::load_aligned(values + i);
  const float mean = xsimd::reduce_add(sum) / area;
  for (std::size_t i = 0; i < area; ++i) values[i] -= mean;
}

void cut_window(const float* __restrict picture, std::size_t side, float x, float y,
                FlowWindow& __restrict window) {
  constexpr float to_corner = width / 2.0F - 1;  // rounds the centre to the nearest pixel corner
  const auto left = static_cast<std::size_t>(inside(x - to_corner, side));
  const auto top = static_cast<std::size_t>(inside(y - to_corner, side));
  for (std::size_t row = 0; row < width; ++row) {
    const float* line = picture + (top + row) * side + left;
    const float *before = line - 1, *above = line - side;
    for (std::size_t i = 0; i < width; ++i) {
      window.values[row * width + i] = line[i];
      window.across[row * width + i] = (line[i + 1] - before[i]) / 2;
      window.down[row * width + i] = (line[i + side] - above[i]) / 2;
    }
  }
  remove_mean(window.values);
  remove_mean(window.across);
  remove_mean(window.down);
  window.xx = mean_product(window.across, window.across);
  window.xy = mean_product(window.across, window.down);
  window.yy = mean_product(window.down, window.down);
  window.variance = mean_product(window.values, window.values);
  window.left = static_cast<float>(left);
  window.top = static_cast<float>(top);
}

FlowMismatch compare_window(const float* picture, std::size_t side, const FlowWindow& window,
                            float shift_x, float shift_y) {
  const float x = inside(window.left + shift_x, side), y = inside(window.top + shift_y, side);
  const auto left = static_cast<std::size_t>(x), top = static_cast<std::size_t>(y);
  const float across = x - static_cast<float>(left), down = y - static_cast<float>(top);
  alignas(64) float errors[area];
  for (std::size_t row = 0; row < width; ++row) {
    const float* line = picture + (top + row) * side + left;
    for (std::size_t i = 0; i < width; ++i) {
      const float upper = line[i] + (line[i + 1] - line[i]) * across;
      const float lower = line[side + i] + (line[side + i + 1] - line[side + i]) * across;
      errors[row * width + i] = window.values[row * width + i] - (upper + (lower - upper) * down);
    }
  }
  remove_mean(errors);
  return {mean_product(errors, window.across), mean_product(errors, window.down),
          mean_product(errors, errors)};
}

}  // namespace

template <>
const FlowKernels& FlowKernels::on<simd::target>() {
  static constexpr FlowKernels table{cut_window, compare_window};
  return table;
}

}  // namespace facsfast

#include "kernels/shape_fit.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;
constexpr std::size_t lanes = Floats::size;

void place(const PlacedShape& shape, const std::int32_t* chosen, std::size_t count, float* out) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = 3 * (chosen != nullptr ? static_cast<std::size_t>(chosen[i]) : i);
    Floats sums[3]{};
    for (std::size_t k = 0; k < shape.modes; k += lanes) {
      const Floats weights = Floats::load_unaligned(shape.weights + k);
      for (std::size_t c = 0; c < 3; ++c) {
        sums[c] += weights * Floats::load_aligned(shape.table + (first + c) * shape.width + k);
      }
    }
    float p[3];
    for (std::size_t c = 0; c < 3; ++c) p[c] = shape.points[first + c] + xsimd::reduce_add(sums[c]);
    for (std::size_t c = 0; c < 3; ++c) {
      const float* row = shape.matrix + 3 * c;
      out[3 * i + c] = row[0] * p[0] + row[1] * p[1] + row[2] * p[2];
    }
  }
}

// How one point's x and y change with each unknown.
void differentiate(const PlacedShape& shape, std::size_t point, const float* placed, float* out) {
  const std::size_t width = shape.width;
  const float* modes = shape.table + 3 * point * width;
  const float x = placed[0], y = placed[1], z = placed[2];
  const float pose[2][6]{{0, z, -y, x, shape.radius, 0}, {-z, 0, x, y, 0, shape.radius}};
  for (std::size_t axis = 0; axis < 2; ++axis, out += width) {
    const float* row = shape.matrix + 3 * axis;
    for (std::size_t k = 0; k < width; k += lanes) {
      (Floats::load_aligned(modes + k) * row[0] + Floats::load_aligned(modes + width + k) * row[1] +
       Floats::load_aligned(modes + 2 * width + k) * row[2])
          .store_aligned(out + k);
    }
    for (std::size_t k = 0; k < 6; ++k) out[shape.modes + k] = pose[axis][k];
  }
}

// The upper triangle of a^T b, and some more.
void multiply(const float* a, const float* b, std::size_t rows, std::size_t width, float* out) {
  constexpr std::size_t together = 8;
  for (std::size_t i = 0; i < width; i += together) {
    for (std::size_t k = i / lanes * lanes; k < width; k += lanes) {
      Floats sums[together]{};
      for (std::size_t row = 0; row < rows; ++row) {
        const Floats right = Floats::load_aligned(b + row * width + k);
        for (std::size_t j = 0; j < together; ++j) sums[j] += right * a[row * width + i + j];
      }
      for (std::size_t j = 0; j < together; ++j) sums[j].store_aligned(out + (i + j) * width + k);
    }
  }
}

// For a positive definite matrix, with its right side in column `size`.
void eliminate(float* matrix, std::size_t size, std::size_t width, float* out) {
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    const float* upper = matrix + pivot * width;
    const float inverse = 1 / upper[pivot];
    for (std::size_t i = pivot + 1; i < size; ++i) {
      float* row = matrix + i * width;
      const Floats factor(upper[i] * inverse);
      for (std::size_t k = i / lanes * lanes; k < width; k += lanes) {
        (Floats::load_aligned(row + k) - factor * Floats::load_aligned(upper + k))
            .store_aligned(row + k);
      }
    }
  }
  for (std::size_t i = size; i-- > 0;) {
    const float* row = matrix + i * width;
    float sum = row[size];
    for (std::size_t k = size - 1; k > i; --k) sum -= row[k] * out[k];
    out[i] = sum / row[i];
  }
}

void solve(const PlacedShape& shape, const std::int32_t* chosen, const float* placed,
           const PointEvidence* evidence, std::size_t count, const float* precision, float* pull,
           float* scratch) {
  const std::size_t width = shape.width, size = shape.modes + 6;
  float *slopes = scratch, *weighted = slopes + 2 * count * width;
  float* normal = weighted + 2 * count * width;
  for (std::size_t i = 0; i < count; ++i) {
    differentiate(shape, static_cast<std::size_t>(chosen[i]), placed + 3 * i,
                  slopes + 2 * i * width);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const PointEvidence& e = evidence[i];
    float* out = weighted + 2 * i * width;
    for (std::size_t k = 0; k < width; k += lanes) {
      const Floats x = Floats::load_aligned(slopes + 2 * i * width + k);
      const Floats y = Floats::load_aligned(slopes + (2 * i + 1) * width + k);
      (x * e.xx + y * e.xy).store_aligned(out + k);
      (x * e.xy + y * e.yy).store_aligned(out + width + k);
    }
    out[size] = e.x;
    out[width + size] = e.y;
  }
  multiply(slopes, weighted, 2 * count, width, normal);
  for (std::size_t i = 0; i < size; ++i) {
    normal[i * width + i] += precision[i];
    normal[i * width + size] += pull[i];
  }
  eliminate(normal, size, width, pull);
}

}  // namespace

template <>
const ShapeFitKernels& ShapeFitKernels::on<simd::target>() {
  static constexpr ShapeFitKernels table{facsfast::place, facsfast::solve};
  return table;
}

}  // namespace facsfast

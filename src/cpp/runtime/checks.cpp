#include "runtime/checks.hpp"

#include <string>

#include "kernels/finite.hpp"

namespace facsfast {
namespace {

[[noreturn]] void refuse_non_finite(const char* name) {
  throw std::invalid_argument(std::string(name) + " contains NaN or infinity");
}

}  // namespace

void require_finite(std::span<const float> values, const char* name) {
  if (!active<FiniteKernels>().floats(values.data(), values.size())) refuse_non_finite(name);
}

void require_finite(std::span<const double> values, const char* name) {
  if (!active<FiniteKernels>().doubles(values.data(), values.size())) refuse_non_finite(name);
}

void require_size(std::size_t size, std::size_t expected, const char* name) {
  if (size == expected) return;
  throw std::invalid_argument(std::string(name) + " must have " + std::to_string(expected) +
                              " elements, not " + std::to_string(size));
}

}  // namespace facsfast

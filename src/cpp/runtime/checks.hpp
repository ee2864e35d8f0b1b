// Input checks at the core's boundary. A passing check allocates nothing.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>

namespace facsfast {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// Throws std::invalid_argument, naming the argument, on NaN or infinity.
void require_finite(std::span<const float> values, const char* name);
void require_finite(std::span<const double> values, const char* name);

// Throws std::invalid_argument, naming the argument, unless it has `expected` elements.
void require_size(std::size_t size, std::size_t expected, const char* name);

}  // namespace facsfast

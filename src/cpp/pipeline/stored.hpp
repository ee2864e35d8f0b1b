// Checked reading of a model file's arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "facsfast/model_file.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

template <class T>
std::span<const T> stored(const NamedArrays& arrays, const char* name, std::size_t size) {
  const std::span<const T> values = arrays.get<T>(name);
  require_size(values.size(), size, name);
  if constexpr (std::is_floating_point_v<T>) require_finite(values, name);
  return values;
}

inline double stored_number(const NamedArrays& arrays, const char* name) {
  return stored<double>(arrays, name, 1)[0];
}

inline double stored_number(const NamedArrays& arrays, const char* name, double if_absent) {
  return arrays.contains(name) ? stored_number(arrays, name) : if_absent;
}

inline std::size_t stored_count(const NamedArrays& arrays, const char* name) {
  const std::int32_t count = stored<std::int32_t>(arrays, name, 1)[0];
  if (count < 1) throw std::invalid_argument(std::string(name) + " must be at least 1");
  return static_cast<std::size_t>(count);
}

}  // namespace facsfast

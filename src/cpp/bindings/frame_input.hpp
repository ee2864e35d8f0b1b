// Arguments that the feature extractor and the pipeline share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "bindings/image_input.hpp"
#include "facsfast/features.hpp"

namespace facsfast::bindings {

template <class Parsed>
std::unique_ptr<Parsed> from_file_bytes(const py::bytes& bytes) {
  const auto file = static_cast<std::string_view>(bytes);
  return without_gil(
      [&] { return std::make_unique<Parsed>(NamedArrays::parse(std::as_bytes(std::span(file)))); });
}

inline Array<double> landmarks_for(std::size_t size, py::handle landmarks) {
  Array<double> points = input<double>(landmarks, "landmarks");
  const py::ssize_t wanted = extent(size);
  const auto is_shipped = [](py::ssize_t count) {
    return count == 8 || count == 68 || count == 468;
  };
  const py::ssize_t given = points.ndim() == 2 ? points.shape(0) : wanted;
  if (given != wanted && is_shipped(given) && is_shipped(wanted)) {
    const std::string count = std::to_string(given);
    throw py::value_error("this model takes " + std::to_string(wanted) + " landmarks; for " +
                          count + ", use Model.shipped(" + count + ")");
  }
  require_shape(points, "landmarks", Shape{wanted, 2});
  return points;
}

class OptionalMask {
 public:
  explicit OptionalMask(py::handle mask) {
    if (!mask.is_none()) image_ = image_input(mask, "mask");
  }
  const ImageView* view() const { return image_ ? &image_->view : nullptr; }

 private:
  std::optional<Image> image_;
};

}  // namespace facsfast::bindings

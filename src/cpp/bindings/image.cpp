#include <pybind11/stl.h>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"
#include "bindings/image_input.hpp"
#include "facsfast/normalize.hpp"

namespace facsfast::bindings {
namespace {

Array<float> remap(py::handle image, py::handle xs, py::handle ys, double shrink, py::handle out) {
  const Image source = image_input(image, "image");
  const auto across = input<float>(xs, "xs"), down = input<float>(ys, "ys");
  require_shape(down, "ys", shape_of(across));
  auto result = output<float>(out, shape_of(across), {source.owner, across, down});
  const auto target = mutable_view(result);
  without_gil([&] { facsfast::remap(source.view, view(across), view(down), shrink, target); });
  return result;
}

Array<float> normalized(py::handle image, py::handle neutral, double softness, bool difference,
                        py::handle out) {
  const auto picture = input<float>(image, "image", {any_length, any_length});
  const auto reference = neutral.is_none() ? picture : input<float>(neutral, "neutral");
  require_shape(reference, "neutral", shape_of(picture));
  auto result = output<float>(out, shape_of(picture), {picture, reference});
  const auto target = mutable_view(result);
  without_gil([&] {
    (difference ? difference_image : normalize)(view(picture), view(reference), softness, target);
  });
  return result;
}

Array<float> crop(Guarded<ColourCropper>& cropper, const std::array<py::object, 3>& planes,
                  py::handle map, py::handle mix, py::handle out) {
  const std::array images{image_input(planes[0], "planes"), image_input(planes[1], "planes"),
                          image_input(planes[2], "planes")};
  const Affine affine = affine_from(map, "map");
  const auto matrix = input<float>(mix, "mix", {3, 4});
  const py::ssize_t side = extent(cropper.settled().side());
  auto result =
      output<float>(out, {side, side, 3}, {images[0].owner, images[1].owner, images[2].owner});
  const auto target = mutable_view(result);
  cropper.run([&](ColourCropper& core) {
    core.crop({images[0].view, images[1].view, images[2].view}, affine, view(matrix).first<12>(),
              target);
  });
  return result;
}

}  // namespace

void bind_image(py::module_& module) {
  module.def("remap", &remap, py::arg("image"), py::arg("xs"), py::arg("ys"), py::arg("shrink"),
             py::arg("out"));
  module.def("normalize", &normalized, py::arg("image"), py::arg("neutral"), py::arg("softness"),
             py::arg("difference"), py::arg("out"));
  py::class_<Guarded<ColourCropper>>(module, "ColourCropper")
      .def(py::init<std::size_t>(), py::arg("side"))
      .def("crop", &crop, py::arg("planes"), py::arg("map"), py::arg("mix"), py::arg("out"));
}

}  // namespace facsfast::bindings

#include "facsfast/gabor.hpp"

#include <pybind11/complex.h>

#include <string>

#include "bindings/conversions.hpp"

namespace facsfast::bindings {
namespace {

// A negative number becomes one too large, which the core refuses by name.
std::size_t as_size(py::ssize_t value) { return static_cast<std::size_t>(value); }

GaborBank make_bank(py::ssize_t rows, py::ssize_t columns, py::handle wavelengths,
                    py::ssize_t orientations, py::ssize_t stride, double envelope,
                    const std::string& method) {
  const auto values = input<double>(wavelengths, "wavelengths", {any_length});
  const GaborSettings settings{
      .rows = as_size(rows),
      .columns = as_size(columns),
      .wavelengths = {values.data(), values.data() + values.size()},
      .orientations = as_size(orientations),
      .stride = as_size(stride),
      .envelope = envelope,
      .method = named<GaborMethod>(method, "method", {"auto", "fft", "separable"})};
  return without_gil([&] { return GaborBank(settings); });
}

Shape output_shape(const GaborBank& bank) {
  return {extent(bank.settings().wavelengths.size()), extent(bank.settings().orientations),
          extent(bank.output_rows()), extent(bank.output_columns())};
}

template <class Pixel>
Array<float> energy_of(const GaborBank& bank, py::handle image, py::handle out) {
  const auto pixels = input<Pixel>(image, "image");
  Shape expected{extent(bank.settings().rows), extent(bank.settings().columns)};
  Shape shape = output_shape(bank);
  if (pixels.ndim() > 2) {
    expected.insert(expected.begin(), any_length);
    shape.insert(shape.begin(), pixels.shape(0));
  }
  require_shape(pixels, "image", expected);
  auto maps = output<float>(out, shape, {pixels});
  const auto source = view(pixels);
  const auto target = mutable_view(maps);
  without_gil([&] { bank.energy(source, target); });
  return maps;
}

// Types that float cannot hold go in as double, which keeps the detail on a large offset.
Array<float> energy(const GaborBank& bank, py::handle image, py::handle out) {
  const py::array array = numeric_array(image, "image");
  const bool narrow = array.itemsize() <= (array.dtype().kind() == 'f' ? 4 : 2);
  return narrow ? energy_of<float>(bank, array, out) : energy_of<double>(bank, array, out);
}

Array<std::complex<double>> kernel(const GaborBank& bank, py::ssize_t scale,
                                   py::ssize_t orientation) {
  const py::ssize_t side = extent(bank.kernel_side(as_size(scale)));
  return copy_of<std::complex<double>>(bank.kernel(as_size(scale), as_size(orientation)),
                                       {side, side});
}

}  // namespace

void bind_gabor_filter(py::module_& module);

void bind_gabor(py::module_& module) {
  bind_gabor_filter(module);
  py::class_<GaborBank>(module, "GaborBank")
      .def(py::init(&make_bank), py::arg("rows"), py::arg("columns"), py::arg("wavelengths"),
           py::arg("orientations"), py::arg("stride"), py::arg("envelope"), py::arg("method"))
      .def("energy", &energy, py::arg("image"), py::arg("out"))
      .def("kernel", &kernel, py::arg("scale"), py::arg("orientation"))
      .def("output_rows", &GaborBank::output_rows)
      .def("output_columns", &GaborBank::output_columns)
      .def("scratch_size", &GaborBank::scratch_size)
      .def(
          "uses_fft",
          [](const GaborBank& bank, std::size_t scale) {
            return bank.method(scale) == GaborMethod::fft;
          },
          py::arg("scale"));
}

}  // namespace facsfast::bindings

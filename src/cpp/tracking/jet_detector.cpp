#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "facsfast/detectors.hpp"
#include "facsfast/gabor.hpp"
#include "kernels/detectors.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

GaborBank bank_for(std::size_t rows, std::size_t columns, std::span<const double> wavelengths) {
  require(!wavelengths.empty() && wavelengths.size() <= 16, "there must be 1 to 16 wavelengths");
  return GaborBank(
      {rows, columns, {wavelengths.begin(), wavelengths.end()}, JetDetector::orientations});
}

}  // namespace

std::size_t MarkedPictures::checked_count() const {
  require(rows > 0 && columns > 0 && features > 0 && !pixels.empty(),
          "there must be at least one picture and one feature");
  const std::size_t count = pixels.size() / rows / columns;
  require_size(pixels.size(), count * rows * columns, "pixels");
  require_size(marks.size(), 2 * count * features, "marks");
  require_finite(pixels, "pixels");
  for (std::size_t feature = 0; feature < features; ++feature) {
    bool marked = false;
    for (std::size_t i = 2 * feature; i < marks.size(); i += 2 * features) {
      const double x = marks[i], y = marks[i + 1];
      if (std::isnan(x) && std::isnan(y)) continue;
      require(x >= 0 && y >= 0 && x <= static_cast<double>(columns - 1) &&
                  y <= static_cast<double>(rows - 1),
              "a mark lies outside its picture");
      marked = true;
    }
    require(marked, "each feature must be marked in at least one picture");
  }
  return count;
}

JetDetector::JetDetector(const NamedArrays& arrays) {
  const auto copy = [&]<class T>(const char* name, std::vector<T>& into) {
    into.assign(arrays.get<T>(name).begin(), arrays.get<T>(name).end());
  };
  copy("jets/wavelengths", wavelengths_);
  copy("jets/values", jets_);
  copy("jets/ends", ends_);
  const std::size_t length = bank_for(1, 1, wavelengths_).output_size();
  require(!ends_.empty() && ends_[0] > 0 &&
              std::ranges::adjacent_find(ends_, std::greater_equal()) == ends_.end(),
          "jets/ends must be positive and rising");
  require_size(jets_.size(), static_cast<std::size_t>(ends_.back()) * length, "jets/values");
  require_finite(jets_, "jets/values");
}

NamedArrays JetDetector::train(const MarkedPictures& marked, std::span<const double> wavelengths) {
  const std::size_t count = marked.checked_count(), area = marked.rows * marked.columns;
  const GaborBank bank = bank_for(marked.rows, marked.columns, wavelengths);
  const std::size_t length = orientations * wavelengths.size();
  std::vector<float> amplitudes(bank.output_size()), jet(length), values;
  std::vector<std::vector<float>> jets(marked.features);
  std::vector<std::size_t> marks(marked.features);
  for (std::size_t picture = 0; picture < count; ++picture) {
    bank.energy(marked.pixels.subspan(picture * area, area), amplitudes);
    for (std::size_t feature = 0; feature < marked.features; ++feature) {
      const double* mark = &marked.marks[2 * (picture * marked.features + feature)];
      if (std::isnan(mark[0])) continue;
      ++marks[feature];
      const auto nearest = [](double at) { return static_cast<std::size_t>(std::lround(at)); };
      const std::size_t pixel = nearest(mark[1]) * marked.columns + nearest(mark[0]);
      for (std::size_t k = 0; k < length; ++k) jet[k] = amplitudes[k * area + pixel];
      const float norm = std::sqrt(std::inner_product(jet.begin(), jet.end(), jet.begin(), 1e-30F));
      for (const float value : jet) jets[feature].push_back(value / norm);
    }
  }
  std::vector<std::int32_t> ends;
  std::size_t total = 0;
  for (const std::vector<float>& own : jets) {
    values.insert(values.end(), own.begin(), own.end());
    total += marks[ends.size()];
    ends.push_back(static_cast<std::int32_t>(total));
  }
  NamedArrays arrays;
  arrays.set("jets/wavelengths", wavelengths);
  arrays.set<float>("jets/values", values, {total, length});
  arrays.set<std::int32_t>("jets/ends", ends);
  return arrays;
}

void JetDetector::respond(std::span<const float> picture, std::size_t columns,
                          std::span<float> out) const {
  const std::size_t area = picture.size(), length = orientations * wavelengths_.size();
  require(columns > 0 && area % columns == 0, "picture must be whole rows");
  require_size(out.size(), features() * area, "out");
  std::vector<float> amplitudes(length * area);
  bank_for(area / columns, columns, wavelengths_).energy(picture, amplitudes);
  const int threads = threads_for(features(), 0.02 * static_cast<double>(jets_.size() * area));
  parallel_for(features(), threads, [&](std::size_t feature, std::size_t) {
    const auto first = static_cast<std::size_t>(feature > 0 ? ends_[feature - 1] : 0);
    active<DetectorKernels>().nearest_jet(amplitudes.data(), area, &jets_[first * length],
                                          static_cast<std::size_t>(ends_[feature]) - first, length,
                                          &out[feature * area]);
  });
}

}  // namespace facsfast

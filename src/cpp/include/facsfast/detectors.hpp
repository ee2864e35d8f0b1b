// Detectors of facial features, such as pupils (Bartlett et al. 2001, section 9.1).
//
// They take row-major, finite, grey pictures on any scale of brightness, in which the face is
// upright and has detector_eye_distance pixels between its eyes. A higher response is a better
// match. Detectors never change once made, so threads may share one. Bad input throws
// std::invalid_argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/model_file.hpp"

namespace facsfast {

constexpr double detector_eye_distance = 32;

struct MarkedPictures {
  std::span<const float> pixels;  // pictures x rows x columns
  std::size_t rows, columns;
  std::span<const double> marks;  // pictures x features x 2; NaN where a feature is not marked
  std::size_t features;

  // Their number, after checking that each feature is marked somewhere, and inside its pictures.
  std::size_t checked_count() const;
};

// A jet is the Gabor amplitudes at one pixel, scaled to a length of 1. The response is minus the
// distance to the nearest jet of the training set (Wiskott et al. 1997).
class JetDetector {
 public:
  static constexpr std::size_t orientations = 8;

  explicit JetDetector(const NamedArrays& arrays);
  static NamedArrays train(const MarkedPictures& marked, std::span<const double> wavelengths);

  std::size_t features() const { return ends_.size(); }

  // `out` is features x rows x columns.
  void respond(std::span<const float> picture, std::size_t columns, std::span<float> out) const;

 private:
  std::vector<double> wavelengths_;
  std::vector<float> jets_;
  std::vector<std::int32_t> ends_;  // of each feature's jets
};

// A picture as SNoW sees it: each pixel's brightness among its neighbours, and the direction of its
// gradient, each as one of 8 values. It allocates only when it is made.
class SnowPicture {
 public:
  SnowPicture(std::size_t rows, std::size_t columns);
  void encode(std::span<const float> picture);

 private:
  friend class SnowDetector;
  const std::uint32_t* window_at(std::size_t x, std::size_t y) const {
    return &codes_[y * stride_ + x];
  }

  std::size_t rows_, columns_, stride_, plane_;
  AlignedVector<float> scratch_;
  AlignedVector<std::uint32_t> codes_;  // two planes, with a border as wide as half a window
};

struct PixelBox {
  std::size_t left, top, columns, rows;
};

// A sparse network of winnows (Yang, Roth and Ahuja 2000). Each place in a window has an input for
// each value that it may hold. One node stands for the feature and one for its surroundings, and
// the response is their difference. Training moves it towards 1 at the feature, and -1 elsewhere.
class SnowDetector {
 public:
  explicit SnowDetector(const NamedArrays& arrays);
  static NamedArrays train(const MarkedPictures& marked, std::uint64_t seed);

  std::size_t features() const;

  // `out` is features x rows x columns.
  void respond(std::span<const float> picture, std::size_t columns, std::span<float> out) const;

  // For one feature, in one box, without allocating.
  void respond(const SnowPicture& picture, std::size_t feature, const PixelBox& box,
               std::span<float> out) const;

 private:
  explicit SnowDetector(std::size_t features);
  class Winnows;

  AlignedVector<float> weights_;
};

}  // namespace facsfast

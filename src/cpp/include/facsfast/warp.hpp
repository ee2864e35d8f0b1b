// From a frame to a frontal face of canonical geometry (Bartlett et al. 2001, 5.2 and 7.3).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/head.hpp"
#include "facsfast/image.hpp"
#include "facsfast/pose.hpp"

namespace facsfast {

// The defaults are the report's upper-face window.
struct Crop {
  std::size_t rows = 132, columns = 192;
  double eye_distance = 105;  // pixels
  double eye_height = 0.67;   // share of the rows that lie above the eyes

  // The position midway between the eyes.
  double eye_column() const { return (static_cast<double>(columns) - 1) / 2; }
  double eye_row() const { return eye_height * static_cast<double>(rows) - 0.5; }
};

// The crop itself. Throws std::invalid_argument if a field is out of range.
Crop checked(Crop crop);

// Each output pixel is a point on the generic head's surface. Radial basis functions carry it to
// the person's head, and the pose and camera carry that into the frame. Only rigid points steer
// this, so pose and shape are removed and the expression stays.
class FrontalWarp {
 public:
  FrontalWarp(Head head, Crop crop);
  const Head& head() const { return head_; }
  const Crop& crop() const { return crop_; }

 private:
  friend class Warper;
  Head head_;
  Crop crop_;
  std::size_t spacing_, node_rows_, node_columns_;
  // Planes of x, y and z, for the grid's nodes followed by the head's points.
  std::size_t plane_;
  AlignedVector<float> generic_;
  AlignedVector<float> influence_;  // rigid points x plane_
};

// Runs a FrontalWarp, which must outlive it, on one thread and without allocating.
class Warper {
 public:
  explicit Warper(const FrontalWarp& warp);

  // Places the head in a frame. `shape` is the person's rigid points (rigid x 3). `points_2d`
  // (rigid x 2, NaN if missing, or empty) is where they were seen: each is then moved onto its ray,
  // so that an error in the pose does not shift the picture.
  // Returns false if any of the head lies behind the camera.
  bool place(const Pose& pose, const Camera& camera, std::span<const double> shape,
             std::span<const double> points_2d);

  // After place(): the frontal picture, rows x columns, in the image's grey levels.
  void sample(const ImageView& image, std::span<float> out);

  // After sample(): 1 where the head itself hides the pixel, or it lies outside the image, or
  // near a pixel that is not 0 in `mask`, which has the image's size. `out` holds every `spacing`th
  // row and column.
  void mark_hidden(const ImageView& image, std::span<std::uint8_t> out, std::size_t spacing = 1,
                   const ImageView* mask = nullptr);

  // After place(): the share of the crop that mark_hidden() would leave unmarked, roughly.
  double visible_share(const ImageView& image);

  // After place(): how far each landmark (head.size() x 2) lies from its generic position, seen
  // from the front, in the head's unit.
  void displacements(std::span<const double> landmarks, std::span<float> out) const;

 private:
  void trace_occlusion();
  double shrink() const;  // pixels of the frame to one of the crop

  const FrontalWarp* warp_;
  Resampler resampler_;
  Pose pose_{};
  Camera camera_{};
  bool traced_ = false;
  AlignedVector<float> moves_, projected_, covered_, xs_, ys_, line_, blend_, masked_;
};

// The plane model of 7.3: levels the eyes, and scales each axis so that they lie
// crop.eye_distance apart and `eyes_to_mouth` pixels above the mouth. `points` is x, y of the
// subject's right eye, left eye and mouth.
void align_2d(const ImageView& image, std::span<const double, 6> points, const Crop& crop,
              double eyes_to_mouth, std::span<float> out);

}  // namespace facsfast

#include <algorithm>
#include <cmath>
#include <random>

#include "facsfast/detectors.hpp"
#include "kernels/detectors.hpp"

namespace facsfast {
namespace {

constexpr std::size_t lessons = 20'000;    // the least number of pictures shown
constexpr std::size_t least_showings = 3;  // of each picture
constexpr float first_weight = 0.02F, promotion = 1.03F;
constexpr double heaviest = 100;
constexpr std::size_t near_side = 32;  // of the box in which confusable places are sought
constexpr double too_near = 2.5;       // pixels from the mark, within which nothing is learnt

std::size_t nearest(double position) { return static_cast<std::size_t>(std::lround(position)); }

}  // namespace

// One node's weights are promoted whenever the other's are demoted, so one array holds both.
class SnowDetector::Winnows {
 public:
  Winnows(const MarkedPictures& marked, std::uint64_t seed)
      : marked_(&marked),
        detector_(marked.features),
        picture_(marked.rows, marked.columns),
        factors_(marked.features * SnowWindow::inputs, 1),
        random_(seed) {}

  std::span<const float> weights() const {
    return std::span(detector_.weights_).first(factors_.size());
  }

  void learn_from_one_of(std::size_t pictures) {
    const std::size_t index = random_() % pictures, area = marked_->rows * marked_->columns;
    picture_.encode(marked_->pixels.subspan(index * area, area));
    for (std::size_t feature = 0; feature < marked_->features; ++feature) {
      const double* mark = &marked_->marks[2 * (index * marked_->features + feature)];
      if (!std::isnan(mark[0])) learn(feature, mark[0], mark[1]);
    }
  }

 private:
  PixelBox box_around(std::size_t x, std::size_t y) const {
    const std::size_t columns = std::min(near_side, marked_->columns);
    const std::size_t rows = std::min(near_side, marked_->rows);
    return {std::min(x - std::min(x, columns / 2), marked_->columns - columns),
            std::min(y - std::min(y, rows / 2), marked_->rows - rows), columns, rows};
  }

  // Winnow learns from mistakes alone: at the mark, and at one of the places taken for it.
  void learn(std::size_t feature, double x, double y) {
    const bool anywhere = random_() % 4 == 0;
    const std::size_t centre_x = anywhere ? random_() % marked_->columns : nearest(x);
    const PixelBox box = box_around(centre_x, anywhere ? random_() % marked_->rows : nearest(y));
    const std::span responses = std::span(responses_).first(box.rows * box.columns);
    detector_.respond(picture_, feature, box, responses);
    float at_mark = 0;
    detector_.respond(picture_, feature, {nearest(x), nearest(y), 1, 1}, {&at_mark, 1});
    if (at_mark < 1) update(feature, nearest(x), nearest(y), promotion);

    std::size_t mistakes = 0;
    for (std::size_t i = 0; i < responses.size(); ++i) {
      if (responses[i] <= -1) continue;
      const std::size_t column = box.left + i % box.columns, row = box.top + i / box.columns;
      const double dx = static_cast<double>(column) - x, dy = static_cast<double>(row) - y;
      if (dx * dx + dy * dy > too_near * too_near) mistaken_[mistakes++] = {column, row};
    }
    if (mistakes == 0) return;
    const auto [column, row] = mistaken_[random_() % mistakes];
    update(feature, column, row, 1 / promotion);
  }

  void update(std::size_t feature, std::size_t x, std::size_t y, double factor) {
    constexpr std::size_t side = SnowWindow::side, spacing = SnowWindow::spacing;
    std::size_t table = feature * SnowWindow::inputs;
    for (std::size_t line = 0; line < 2 * side; ++line) {
      const std::uint32_t* codes =
          picture_.window_at(x, y + line % side * spacing) + line / side * picture_.plane_;
      for (std::size_t k = 0; k < side; ++k, table += SnowWindow::values) {
        const std::size_t input = table + codes[k * spacing];
        factors_[input] = std::clamp(factors_[input] * factor, 1 / heaviest, heaviest);
        detector_.weights_[input] =
            first_weight * static_cast<float>(factors_[input] - 1 / factors_[input]);
      }
    }
  }

  const MarkedPictures* marked_;
  SnowDetector detector_;
  SnowPicture picture_;
  std::vector<double> factors_;
  std::mt19937_64 random_;
  std::array<float, near_side * near_side> responses_{};
  std::array<std::array<std::size_t, 2>, near_side * near_side> mistaken_{};
};

// The weights never settle on noisy marks, so those of the second half are averaged.
NamedArrays SnowDetector::train(const MarkedPictures& marked, std::uint64_t seed) {
  constexpr std::size_t stages = 200;
  const std::size_t count = marked.checked_count();
  Winnows winnows(marked, seed);
  std::vector<float> mean(winnows.weights().size());
  for (std::size_t stage = 0; stage < stages; ++stage) {
    for (std::size_t i = 0; i < std::max(lessons, least_showings * count) / stages; ++i) {
      winnows.learn_from_one_of(count);
    }
    for (std::size_t i = 0; 2 * stage >= stages && i < mean.size(); ++i) {
      mean[i] += winnows.weights()[i] * (2.0F / stages);
    }
  }
  NamedArrays arrays;
  arrays.set<float>("snow/weights", mean,
                    {marked.features, 2, SnowWindow::side, SnowWindow::side, SnowWindow::values});
  return arrays;
}

}  // namespace facsfast

#include "rbf/nearest_points.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>
#include <utility>

#include "facsfast/aligned.hpp"
#include "kernels/rbf.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

constexpr std::size_t leaf_size = 32;
constexpr double unbounded = std::numeric_limits<double>::infinity();

}  // namespace

NearestPoints::NearestPoints(std::span<const double> points, std::size_t dimensions)
    : dimensions_(dimensions) {
  require(dimensions > 0 && !points.empty(), "points must not be empty");
  require_finite(points, "points");
  rows_.resize(points.size() / dimensions);
  std::iota(rows_.begin(), rows_.end(), 0);
  nodes_.push_back({0, size()});
  for (std::size_t index = 0; index < nodes_.size(); ++index) split(index, points);
  stride_ = size() + padded<double>(1);
  axes_.resize(dimensions * stride_);
  for (std::size_t i = 0; i < size(); ++i) {
    const double* point = &points[static_cast<std::size_t>(rows_[i]) * dimensions];
    for (std::size_t axis = 0; axis < dimensions; ++axis) axes_[axis * stride_ + i] = point[axis];
  }
}

// Halves the longest side of the node's box.
void NearestPoints::split(std::size_t index, std::span<const double> points) {
  const Node node = nodes_[index];
  const auto along = [&](std::int64_t row, std::size_t axis) {
    return points[static_cast<std::size_t>(row) * dimensions_ + axis];
  };
  std::size_t longest = 0;
  double length = 0, middle = 0;
  for (std::size_t axis = 0; axis < dimensions_; ++axis) {
    double low = unbounded, high = -unbounded;
    for (std::size_t i = node.begin; i < node.end; ++i) {
      low = std::min(low, along(rows_[i], axis));
      high = std::max(high, along(rows_[i], axis));
    }
    boxes_.insert(boxes_.end(), {low, high});
    if (high - low > length) {
      longest = axis;
      length = high - low;
      middle = std::midpoint(low, high) > low ? std::midpoint(low, high) : high;
    }
  }
  if (node.end - node.begin <= leaf_size || length == 0) return;
  std::size_t border = node.begin;
  for (std::size_t i = node.begin; i < node.end; ++i) {
    const bool below = along(rows_[i], longest) < middle;
    std::swap(rows_[i], rows_[border]);
    border += below;
  }
  nodes_[index].children = nodes_.size();
  nodes_.push_back({node.begin, border});
  nodes_.push_back({border, node.end});
}

// Collects every point within a bound, and tightens the bound now and then. Unlike a heap, this
// has no branch for each point that the processor could mispredict.
class NearestPoints::Search {
 public:
  Search(const NearestPoints& tree, std::size_t k) : tree_(tree), k_(k) {}

  bool run(const double* query, std::span<std::int64_t> out) {
    query_ = query;
    bound_ = unbounded;
    found_ = settled_ = 0;
    pending_.assign(1, {0, 0.0});
    while (!pending_.empty()) {
      const auto [index, distance] = pending_.back();
      pending_.pop_back();
      if (distance <= bound_) descend(index);
    }
    if (found_ > settled_) tighten();
    const bool clear = found_ == k_ && bound_ < unbounded;
    for (std::size_t i = 0; i < k_; ++i) out[i] = clear ? rows_[i] : tied;
    return clear;
  }

 private:
  double distance_to(std::size_t index) const {
    const double* box = &tree_.boxes_[2 * index * tree_.dimensions_];
    double sum = 0;
    for (std::size_t axis = 0; axis < tree_.dimensions_; ++axis) {
      const double x = query_[axis],
                   gap = x - std::min(std::max(x, box[2 * axis]), box[2 * axis + 1]);
      sum += gap * gap;
    }
    return sum;
  }

  void descend(std::size_t index) {
    const Node* node = &tree_.nodes_[index];
    while (node->children != 0 && node->end - node->begin > k_ + leaf_size) {
      const double first = distance_to(node->children), second = distance_to(node->children + 1);
      if (std::min(first, second) > bound_) return;
      const std::size_t nearer = second < first;
      pending_.emplace_back(node->children + 1 - nearer, std::max(first, second));
      node = &tree_.nodes_[node->children + nearer];
    }
    collect(node->begin, node->end - node->begin);
  }

  void collect(std::size_t begin, std::size_t count) {
    if (const std::size_t room = padded<double>(found_ + count); room > rows_.size()) {
      rows_.resize(2 * room);
      squares_.resize(2 * room);
      scratch_.resize(4 * room);
    }
    square_distances_(tree_.dimensions_, query_, 1, {&tree_.axes_[begin], step(tree_.stride_)},
                      padded<double>(count), scratch_.data());
    keep_within_bound(scratch_.data(), &tree_.rows_[begin], count);
    if (found_ >= (settled_ == 0 ? k_ : 3 * settled_ + 8)) tighten();
  }

  void keep_within_bound(const double* squares, const std::int64_t* rows, std::size_t count) {
    const double bound = bound_;
    std::size_t found = found_;
    for (std::size_t i = 0; i < count; ++i) {
      const double square = squares[i];
      squares_[found] = square;
      rows_[found] = rows[i];
      found += square <= bound;
    }
    found_ = found;
  }

  void tighten() {
    // Wide enough for any other order of rounding, and for underflow.
    bound_ = kth_square() * (1 + 1e-13) + 1e-300;
    keep_within_bound(squares_.data(), rows_.data(), std::exchange(found_, 0));
    settled_ = found_;
  }

  double kth_square() {
    const double* values = squares_.data();
    double *less = scratch_.data(), *more = less + found_;
    std::size_t count = found_, rank = k_ - 1;
    while (count > 1) {
      const double a = values[0], b = values[count / 2], c = values[count - 1];
      const double pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
      std::size_t below = 0, above = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const double value = less[below] = more[above] = values[i];
        below += value < pivot;
        above += value > pivot;
      }
      if (rank >= below && rank < count - above) return pivot;
      const bool lower = rank < below;
      values = lower ? less : more;
      rank -= lower ? 0 : count - above;
      count = lower ? below : above;
    }
    return values[0];
  }

  const NearestPoints& tree_;
  const decltype(RbfKernels::square_distances) square_distances_ =
      active<RbfKernels>().square_distances;
  const double* query_ = nullptr;
  double bound_ = 0;                         // a squared distance, as are all here
  std::size_t k_, found_ = 0, settled_ = 0;  // candidates now, and after the last tightening
  std::vector<std::pair<std::size_t, double>> pending_;  // nodes and their distances
  std::vector<std::int64_t> rows_;
  std::vector<double> squares_;
  AlignedVector<double> scratch_;
};

std::size_t NearestPoints::find(std::span<const double> queries, std::size_t k,
                                std::span<std::int64_t> out) const {
  const std::size_t count = queries.size() / dimensions_;
  require(k > 0 && k <= size(), "k must be from 1 to the number of points");
  require_size(out.size(), count * k, "out");
  constexpr std::size_t chunk = 128;
  const std::size_t tasks = (count + chunk - 1) / chunk;
  const int threads = threads_for(tasks, 15 * static_cast<double>(count * (k + 8)));
  std::atomic<std::size_t> ties = 0;
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t) {
    Search search(*this, k);
    std::size_t own_ties = 0;
    for (std::size_t i = task * chunk; i < std::min(count, (task + 1) * chunk); ++i) {
      own_ties += !search.run(&queries[i * dimensions_], out.subspan(i * k, k));
    }
    ties += own_ties;
  });
  return ties;
}

}  // namespace facsfast

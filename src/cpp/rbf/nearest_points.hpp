// The k points nearest to each query, from a k-d tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace facsfast {

class NearestPoints {
 public:
  static constexpr std::int64_t tied = -1;

  // points: n x dimensions, finite.
  NearestPoints(std::span<const double> points, std::size_t dimensions);

  // queries: m x dimensions, finite; out: m x k rows of the points, in no order; 1 <= k <= n.
  // A query gets `tied` throughout if, within rounding, its next point is as near as its k-th.
  // Returns how many did.
  std::size_t find(std::span<const double> queries, std::size_t k,
                   std::span<std::int64_t> out) const;

  std::size_t dimensions() const { return dimensions_; }
  std::size_t size() const { return rows_.size(); }

 private:
  class Search;

  // A run of points in the tree's order. Its children are nodes `children` and `children + 1`.
  struct Node {
    std::size_t begin, end, children = 0;
  };

  void split(std::size_t index, std::span<const double> points);

  std::size_t dimensions_, stride_;
  std::vector<Node> nodes_;
  std::vector<double> boxes_;       // nodes x dimensions x 2: least and greatest
  std::vector<std::int64_t> rows_;  // in the tree's order
  std::vector<double> axes_;        // dimensions x stride, in the tree's order
};

}  // namespace facsfast

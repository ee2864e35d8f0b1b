// Interpolation at each query from a few centres of its own, as with SciPy's `neighbors`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "rbf/rbf_fitter.hpp"

namespace facsfast {

// queries: m x dimensions, finite; neighbours: m x k rows of `data`, distinct within a query and
// in any order; out: m x outputs. Queries that share their neighbours share one fit.
// Throws SingularSystem for the first query that has no interpolant.
RbfQuality interpolate_locally(const RbfFamily& family, const RbfData& data,
                               std::span<const double> queries,
                               std::span<const std::int64_t> neighbours, std::span<double> out);

}  // namespace facsfast

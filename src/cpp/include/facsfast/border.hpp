// How an image continues beyond its edge.
#pragma once

namespace facsfast {

// NumPy's names. To the right of 1 2 3 they give: a fill value; 3 3 3; 3 2 1; 2 1 2; 1 2 3.
enum class Border { constant, edge, symmetric, reflect, wrap };

}  // namespace facsfast

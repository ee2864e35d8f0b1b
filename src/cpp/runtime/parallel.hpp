// The one OpenMP loop that every stage uses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "facsfast/runtime.hpp"

namespace facsfast {

// Threads worth using for `tasks` pieces of work that take about `nanoseconds` in all.
inline int threads_for(std::size_t tasks, double nanoseconds) {
  constexpr double least_per_thread = 25'000;  // well above the cost of waking a worker
  const double useful = std::min(static_cast<double>(tasks), nanoseconds / least_per_thread);
  return useful < 2 ? 1 : static_cast<int>(std::min<double>(useful, num_threads()));
}

// Calls body(task, thread) for each task, with thread < threads. An exception is carried out of
// the parallel region and thrown again.
template <class Body>
void parallel_for(std::size_t tasks, [[maybe_unused]] int threads, const Body& body) {
#ifdef _OPENMP
  if (threads > 1) {
    std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::size_t task = 0; task < tasks; ++task) {
      try {
        body(task, static_cast<std::size_t>(omp_get_thread_num()));
      } catch (...) {
#pragma omp critical(facsfast_failure)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (std::size_t task = 0; task < tasks; ++task) body(task, std::size_t{0});
}

}  // namespace facsfast

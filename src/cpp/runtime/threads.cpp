#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "facsfast/runtime.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

constexpr int most_threads = 1024;

// OpenMP's limit belongs to the thread that set it; this one holds for all threads.
std::atomic<int> process_limit{std::numeric_limits<int>::max()};

// A forked child would wait for ever on its parent's OpenMP workers, so it stays serial.
std::atomic<bool> forked{false};
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

}  // namespace

int num_threads() {
#ifdef _OPENMP
  if (!forked && omp_in_parallel() == 0) {
    return std::min(process_limit.load(), omp_get_max_threads());
  }
#endif
  return 1;
}

void set_num_threads(int count) {
  require(count >= 1 && count <= most_threads, "the number of threads must be from 1 to 1024");
  process_limit = count;
#ifdef _OPENMP
  omp_set_num_threads(count);
#endif
}

}  // namespace facsfast

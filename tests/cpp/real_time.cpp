// real_time MODEL_DIR SIDE < frames: runs grey, square frames through the whole C interface on
// several threads that share one model. It prints how often they allocated, locked or started a
// thread after set-up, and then each thread's number of events and sum of scores.
#include <dlfcn.h>
#include <facsfast/facsfast.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

namespace {

std::atomic<long> allocations, locks, threads;
thread_local bool counting = false;

void check(facsfast_status status) {
  if (status == FACSFAST_OK) return;
  std::puts(facsfast_error_message());
  std::exit(1);
}

struct Outcome {
  std::size_t events = 0;
  double scores = 0;
};

// Among the frames are absences, covers, masks, senseless landmarks and jumps of the clock.
Outcome follow(const facsfast_model* model, const std::string& folder, int side,
               const std::vector<std::uint8_t>& pixels) {
  const facsfast_model_info& info = *facsfast_model_describe(model);
  facsfast_tracker* tracker = nullptr;
  facsfast_pipeline* pipeline = nullptr;
  check(facsfast_tracker_create((folder + "/tracker.facsfast").c_str(), 468, &tracker));
  check(facsfast_pipeline_create(model, nullptr, &pipeline));
  const auto area = static_cast<std::size_t>(side * side);
  std::vector<std::uint8_t> covers(area);
  std::fill(covers.begin() + side * side / 2, covers.end(), 1);
  const facsfast_image mask{covers.data(), FACSFAST_GREY, side, side, side};
  const std::array box{0.28 * side, 0.3 * side, 0.45 * side, 0.45 * side};
  std::vector<double> points(2 * info.landmark_count);

  Outcome outcome;
  counting = true;
  for (std::size_t index = 0; index < pixels.size() / area; ++index) {
    const facsfast_image image{&pixels[index * area], FACSFAST_GREY, side, side, side};
    const double* found = nullptr;
    std::size_t count = 0;
    check(facsfast_tracker_run(tracker, &image, index == 0 ? box.data() : nullptr, &found, &count));
    for (std::size_t i = 0; i < count; ++i) {
      points[i] = index == 60 ? NAN : index == 62 ? 7 : found[i] + (index == 64 ? side / 2 : 0);
    }
    const double time = static_cast<double>(index % 200) / 25 + (index % 200 > 150 ? 100 : 0);
    const facsfast_frame* frame = nullptr;
    check(facsfast_pipeline_run(pipeline, &image, points.data(), count, time,
                                index % 50 > 45 ? &mask : nullptr, &frame));
    outcome.events += frame->event_count;
    for (std::size_t i = 0; i < frame->unit_count; ++i) {
      outcome.scores += std::isnan(frame->units[i].score) ? 0 : frame->units[i].score;
    }
  }
  if (std::getenv("ALLOCATE_ONCE") != nullptr) covers = std::vector<std::uint8_t>(area);
  counting = false;
  facsfast_pipeline_destroy(pipeline);
  facsfast_tracker_destroy(tracker);
  return outcome;
}

}  // namespace

#ifndef UNDER_A_SANITIZER  // which has replaced these itself
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) { return allocations += counting, __libc_malloc(size); }
void* calloc(std::size_t n, std::size_t size) {
  return allocations += counting, __libc_calloc(n, size);
}
void* realloc(void* old, std::size_t size) {
  return allocations += counting, __libc_realloc(old, size);
}
void* aligned_alloc(std::size_t step, std::size_t size) {
  return allocations += counting, __libc_memalign(step, size);
}
int pthread_mutex_lock(pthread_mutex_t* mutex) {
  locks += counting;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}
int pthread_create(pthread_t* thread, const pthread_attr_t* settings, void* (*work)(void*),
                   void* data) {
  threads += counting;
  using Create = int (*)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  return reinterpret_cast<Create>(dlsym(RTLD_NEXT, "pthread_create"))(thread, settings, work, data);
}
}
#endif

int main(int /*count*/, char** arguments) {
  const std::string folder = arguments[1];
  const std::vector<std::uint8_t> pixels(std::istreambuf_iterator<char>(std::cin), {});
  facsfast_model* model = nullptr;
  check(facsfast_model_load((folder + "/shipped.facsfast").c_str(), &model));
  std::array<Outcome, 4> outcomes;
  std::vector<std::jthread> workers;
  for (Outcome& own : outcomes) {
    workers.emplace_back([&] { own = follow(model, folder, std::stoi(arguments[2]), pixels); });
  }
  workers.clear();
  facsfast_model_destroy(model);
  std::printf("%ld %ld %ld\n", allocations.load(), locks.load(), threads.load());
  for (const Outcome& own : outcomes) std::printf("%zu %a\n", own.events, own.scores);
}

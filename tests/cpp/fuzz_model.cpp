// For libFuzzer: any bytes must give a model that runs, or std::invalid_argument.
#include <cstring>
#include <stdexcept>
#include <vector>

#include "facsfast/pipeline.hpp"
#include "pipeline/crc32.hpp"

namespace {

void load_and_run(std::span<const std::byte> file) try {
  const facsfast::Model model(facsfast::NamedArrays::parse(file));
  constexpr std::size_t side = 64;
  std::vector<std::uint8_t> pixels(side * side);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<std::uint8_t>(i * i % 251);
  const std::span head = model.features.warp.head().points();
  std::vector<double> landmarks;
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (i % 3 < 2) landmarks.push_back(side / 2.0 + head[i] / 4);
  }
  facsfast::Pipeline pipeline(model, {.look_ahead = file.size() % 2 == 0});
  const facsfast::ImageView image{
      .data = pixels.data(), .rows = side, .columns = side, .row_stride = side};
  for (int frame = 0; frame < 3; ++frame)
    pipeline.push(image, landmarks, frame / 25.0, 1, frame == 2 ? &image : nullptr);
  pipeline.finish();
  while (pipeline.pop()) {
  }
} catch (const std::invalid_argument&) {
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span given = std::as_bytes(std::span(data, size));
  load_and_run(given);
  if (size < 24) return 0;
  // With its size and checksum made right, a changed file gets past the header.
  std::vector file(given.begin(), given.end());
  const std::uint64_t length = size;
  std::memcpy(&file[16], &length, sizeof length);
  const std::uint32_t checksum = facsfast::crc32(std::span(file).subspan(16));
  std::memcpy(&file[12], &checksum, sizeof checksum);
  load_and_run(file);
  return 0;
}

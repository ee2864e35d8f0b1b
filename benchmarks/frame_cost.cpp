// frame_cost c|cpp MODEL ROWS COLUMNS FRAMES ROUNDS < frames: prints the seconds of each call.
// The input is every frame's RGB bytes, and then every frame's landmarks.
#include <facsfast/facsfast.h>

#include <chrono>
#include <cstdio>
#include <facsfast/pipeline.hpp>
#include <string>

int main(int /*count*/, char** arguments) {
  const bool through_c = std::string(arguments[1]) == "c";
  const int rows = std::stoi(arguments[3]), columns = std::stoi(arguments[4]);
  const std::size_t frames = std::stoul(arguments[5]), bytes = std::size_t{3} * rows * columns;
  constexpr std::size_t values = 2 * 468;
  std::vector<std::uint8_t> pixels(frames * bytes);
  std::vector<double> landmarks(frames * values), seconds(frames * std::stoul(arguments[6]));
  const facsfast::Model model(facsfast::NamedArrays::read(arguments[2]));
  facsfast::Pipeline pipeline(model);
  facsfast_model* c_model = nullptr;
  facsfast_pipeline* c_pipeline = nullptr;
  if (std::fread(pixels.data(), pixels.size(), 1, stdin) != 1 ||
      std::fread(landmarks.data(), sizeof(double) * landmarks.size(), 1, stdin) != 1 ||
      facsfast_model_load(arguments[2], &c_model) != FACSFAST_OK ||
      facsfast_pipeline_create(c_model, nullptr, &c_pipeline) != FACSFAST_OK) {
    return 1;
  }
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    const std::uint8_t* data = &pixels[i % frames * bytes];
    const std::span points(&landmarks[i % frames * values], values);
    const auto start = std::chrono::steady_clock::now();
    if (through_c) {
      const facsfast_image image{data, FACSFAST_RGB, columns, rows, 3 * columns};
      const facsfast_frame* frame = nullptr;
      facsfast_pipeline_run(c_pipeline, &image, points.data(), values, i / 25.0, nullptr, &frame);
      if (frame == nullptr || frame->success == 0) return 1;
    } else {
      pipeline.push({data, facsfast::PixelType::uint8, std::size_t(rows), std::size_t(columns), 3,
                     3 * columns, 3},
                    points, i / 25.0);
      if (!pipeline.pop().value().pose) return 1;
    }
    seconds[i] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  for (const double each : seconds) std::printf("%g\n", each);
}

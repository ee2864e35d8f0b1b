// track_box MODELS ROWS COLUMNS LEFT TOP WIDTH HEIGHT reads grey frames, 25 a second, from standard
// input. It prints the unit and first frame of each event.
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "facsfast/pipeline.hpp"
#include "facsfast/tracking.hpp"

int main(int /*count*/, char** arguments) {
  using namespace facsfast;
  const std::filesystem::path folder = arguments[1];
  const Model model(NamedArrays::read(folder / "shipped.facsfast"));
  const TrackerModel tracker_model(NamedArrays::read(folder / "tracker.facsfast"));
  const std::size_t rows = std::stoul(arguments[2]), columns = std::stoul(arguments[3]);
  const FaceBox box{std::stod(arguments[4]), std::stod(arguments[5]), std::stod(arguments[6]),
                    std::stod(arguments[7])};
  std::vector<std::uint8_t> pixels(rows * columns);
  ImageView image{pixels.data(), PixelType::uint8, rows, columns};
  image.row_stride = static_cast<std::ptrdiff_t>(columns);

  BoxTracker tracker(tracker_model, 468);
  Pipeline pipeline(model);
  for (int frame = 0; std::fread(pixels.data(), pixels.size(), 1, stdin) == 1; ++frame) {
    pipeline.push(image, frame == 0 ? tracker.start(image, box) : tracker.follow(image),
                  frame / 25.0);
    const CodedFrame coded = pipeline.pop().value();
    for (const Event& event : coded.ended) {
      std::printf("%s %d\n", model.units[event.unit].name.c_str(),
                  static_cast<int>(event.onset.frame));
    }
  }
}

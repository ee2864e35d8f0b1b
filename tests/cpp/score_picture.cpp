// score_picture MODEL ROWS COLUMNS reads a grey picture and then its landmarks, as raw bytes and
// doubles, from standard input. It prints each unit's score.
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "facsfast/pipeline.hpp"

int main(int /*count*/, char** arguments) {
  const facsfast::Model model(facsfast::NamedArrays::read(arguments[1]));
  const std::size_t rows = std::stoul(arguments[2]), columns = std::stoul(arguments[3]);
  std::vector<std::uint8_t> pixels(rows * columns);
  std::vector<double> landmarks(2 * model.features.warp.head().size());
  if (std::fread(pixels.data(), pixels.size(), 1, stdin) != 1 ||
      std::fread(landmarks.data(), sizeof(double) * landmarks.size(), 1, stdin) != 1) {
    return 1;
  }
  facsfast::Pipeline pipeline(model);
  facsfast::ImageView image{pixels.data(), facsfast::PixelType::uint8, rows, columns};
  image.row_stride = static_cast<std::ptrdiff_t>(columns);
  pipeline.push(image, landmarks, 0);
  const facsfast::CodedFrame frame = pipeline.pop().value();
  for (const facsfast::UnitCode& code : frame.units) std::printf("%f\n", code.score);
}

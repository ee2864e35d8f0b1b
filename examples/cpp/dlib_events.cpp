// dlib_events shape_predictor_68_face_landmarks.dat < clip.y4m
//
// dlib finds the face and its 68 landmarks, and facsfast prints each event as it ends.
#include <dlib/image_processing/frontal_face_detector.h>
#include <dlib/image_processing/shape_predictor.h>

#include <facsfast/pipeline.hpp>
#include <iostream>
#include <vector>

#include "../y4m.h"

int main(int count, char** arguments) try {
  y4m video{};
  if (count != 2 || !y4m_open(&video))
    throw std::runtime_error("usage: dlib_events PREDICTOR < clip.y4m");
  dlib::frontal_face_detector detector = dlib::get_frontal_face_detector();
  dlib::shape_predictor predictor;
  dlib::deserialize(arguments[1]) >> predictor;

  const facsfast::Model model(facsfast::NamedArrays::read(MODEL_DIR "/shipped-68.facsfast"));
  facsfast::Pipeline pipeline(model);
  const auto print = [&](std::span<const facsfast::Event> events) {
    for (const facsfast::Event& event : events) {
      std::cout << model.units[event.unit].name << ' ' << event.onset.time << ' '
                << event.offset.time << '\n';
    }
  };

  const auto luma = dlib::sub_image(video.planes, video.height, video.width, video.width);
  const facsfast::ImageView image{.data = video.planes,
                                  .rows = static_cast<std::size_t>(video.height),
                                  .columns = static_cast<std::size_t>(video.width),
                                  .row_stride = video.width};
  std::vector<double> landmarks;
  for (int index = 0; y4m_read(&video); ++index) {
    landmarks.clear();
    if (const std::vector faces = detector(luma); !faces.empty()) {
      const dlib::full_object_detection shape = predictor(luma, faces[0]);
      for (unsigned long i = 0; i < shape.num_parts(); ++i) {
        landmarks.push_back(static_cast<double>(shape.part(i).x()));
        landmarks.push_back(static_cast<double>(shape.part(i).y()));
      }
    }
    pipeline.push(image, landmarks, index * video.frame_seconds);
    while (const std::optional frame = pipeline.pop()) print(frame->ended);
  }
  print(pipeline.end_events());
  std::free(video.planes);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

/* events MODEL_DIR LEFT TOP WIDTH HEIGHT < clip.y4m
 *
 * Follows the face that starts in the box, and prints each event as it ends. */
#include <facsfast/facsfast.h>

#include "../y4m.h"

static void check(facsfast_status status) {
  if (status == FACSFAST_OK) return;
  fprintf(stderr, "%s\n", facsfast_error_message());
  exit(1);
}

static void print(const facsfast_model* model, const facsfast_event* events, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    printf("%s %.2f %.2f\n", facsfast_model_describe(model)->unit_names[events[i].unit],
           events[i].onset_time, events[i].offset_time);
  }
}

int main(int count, char** arguments) {
  y4m video;
  if (count != 6 || !y4m_open(&video)) {
    fprintf(stderr, "usage: events MODEL_DIR LEFT TOP WIDTH HEIGHT < clip.y4m\n");
    return 2;
  }
  double box[4];
  for (int i = 0; i < 4; ++i) box[i] = atof(arguments[2 + i]);

  char path[4096];
  facsfast_model* model;
  facsfast_tracker* tracker;
  facsfast_pipeline* pipeline;
  snprintf(path, sizeof path, "%s/shipped.facsfast", arguments[1]);
  check(facsfast_model_load(path, &model));
  snprintf(path, sizeof path, "%s/tracker.facsfast", arguments[1]);
  check(facsfast_tracker_create(path, facsfast_model_describe(model)->landmark_count, &tracker));
  check(facsfast_pipeline_create(model, NULL, &pipeline));

  const facsfast_image image = {video.planes, FACSFAST_GREY, video.width, video.height,
                                video.width};
  for (int index = 0; y4m_read(&video); ++index) {
    const double* landmarks;
    size_t values;
    const facsfast_frame* frame;
    check(facsfast_tracker_run(tracker, &image, index == 0 ? box : NULL, &landmarks, &values));
    check(facsfast_pipeline_run(pipeline, &image, landmarks, values, index * video.frame_seconds,
                                NULL, &frame));
    print(model, frame->events, frame->event_count);
  }
  const facsfast_event* open;
  size_t open_count;
  check(facsfast_pipeline_finish(pipeline, &open, &open_count));
  print(model, open, open_count);

  facsfast_pipeline_destroy(pipeline);
  facsfast_tracker_destroy(tracker);
  facsfast_model_destroy(model);
  free(video.planes);
  return 0;
}

/* The C interface of facsfast: the pipeline from frames and landmarks to action units, and each of
 * its stages.
 *
 * A function that returns a status checks its arguments, and facsfast_error_message() explains a
 * failure. A handle stays usable after one. Every array comes with its number of elements, and is
 * row-major. Positions are x then y, in pixels from the centre of the first.
 *
 * A model may be shared by any number of threads. Every other handle serves one at a time.
 * After _create, _run allocates nothing, takes no lock and starts no thread, unless it fails.
 *
 * Options may be NULL. Otherwise set `size` to the struct's size, and leave at 0 each field that
 * should have its default: `facsfast_gabor_options options = {.size = sizeof options};`.
 */
#ifndef FACSFAST_FACSFAST_H
#define FACSFAST_FACSFAST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FACSFAST_VERSION "0.1.0"

/* Of the library that is running. */
const char* facsfast_version(void);

typedef enum facsfast_status {
  FACSFAST_OK = 0,
  FACSFAST_INVALID_ARGUMENT = 1, /* a damaged, foreign or newer model file too */
  FACSFAST_FILE_ERROR = 2,
  FACSFAST_OUT_OF_MEMORY = 3,
  FACSFAST_INTERNAL_ERROR = 4
} facsfast_status;

/* Of this thread's last failure. */
const char* facsfast_error_message(void);

typedef enum facsfast_format {
  FACSFAST_GREY = 0, /* or the luma plane of any 8-bit planar YUV frame, such as I420 or NV12 */
  FACSFAST_RGB = 1,
  FACSFAST_BGR = 2,
  FACSFAST_RGBA = 3,
  FACSFAST_BGRA = 4
} facsfast_format;

/* A byte to a channel. It is read in place, and only around the face. */
typedef struct facsfast_image {
  const uint8_t* data; /* the top row */
  int32_t format;      /* a facsfast_format */
  int32_t width, height;
  ptrdiff_t stride; /* bytes from a row to the one below; negative if they are stored upwards */
} facsfast_image;

typedef struct facsfast_camera {
  double fx, fy, cx, cy; /* pixels */
} facsfast_camera;

/* A point p of the head is at rotation p + translation: x right, y down, z away. */
typedef struct facsfast_pose {
  double rotation[9], translation[3];
  double pitch, yaw, roll; /* radians, of the rotation; never read */
} facsfast_pose;

/* Models */

typedef struct facsfast_model facsfast_model;

/* Its arrays last as long as the model. */
typedef struct facsfast_model_info {
  size_t unit_count;
  const char* const* unit_names; /* such as "AU12" */
  size_t landmark_count;
  const double* head_points; /* landmark_count x 3, in mm */
  size_t rigid_count;
  const int32_t* rigid; /* the points that expressions leave in place */
  double eye_distance;
} facsfast_model_info;

facsfast_status facsfast_model_load(const char* path, facsfast_model** model);
facsfast_status facsfast_model_parse(const void* bytes, size_t size, facsfast_model** model);
const facsfast_model_info* facsfast_model_describe(const facsfast_model* model);
/* Pipelines keep what they need of it. Each _destroy takes NULL too. */
void facsfast_model_destroy(facsfast_model* model);

/* The pipeline: one face, each frame coded at once and from the past alone */

typedef struct facsfast_pipeline facsfast_pipeline;

typedef struct facsfast_pipeline_options {
  size_t size;
  const facsfast_camera* camera; /* without it, rotation is relative to the line of sight */
  const float* neutral_levels;   /* a frame's `levels` of the person at rest; else it adapts */
  size_t neutral_level_count;
  /* For landmarks of your own layout: x, y and z of each on a typical face, as head_points. */
  const double* layout;
  size_t layout_value_count;
} facsfast_pipeline_options;

typedef struct facsfast_code {
  float score;     /* 0 at rest and 1 at the threshold; NaN if it could not be seen */
  float intensity; /* 1 to 5 when present, and below 1 when not */
  int32_t present;
} facsfast_code;

typedef enum facsfast_side {
  FACSFAST_SIDE_UNKNOWN = 0,
  FACSFAST_SIDE_RIGHT = 1, /* the subject's own */
  FACSFAST_SIDE_LEFT = 2,
  FACSFAST_SIDE_BOTH = 3
} facsfast_side;

/* Shut eyes are AU45 at once. If they prove to be AU43, that AU45 never becomes an event. */
typedef struct facsfast_event {
  size_t unit; /* an index into unit_names */
  int64_t onset_frame, apex_frame, offset_frame;
  double onset_time, apex_time, offset_time;
  float peak;       /* the intensity at the apex */
  int32_t side;     /* a facsfast_side */
  int32_t duchenne; /* of AU12: 1 or 0; otherwise, or if it is not known, -1 */
} facsfast_event;

/* The pipeline owns it, until its next call. Without `success`, the measurements are NaN. */
typedef struct facsfast_frame {
  int64_t number; /* from 1 */
  int32_t success;
  facsfast_pose pose;
  size_t unit_count;
  const facsfast_code *units, *left, *right; /* a unit without sides is the same in all three */
  size_t level_count;
  const float* levels;
  size_t event_count;
  const facsfast_event* events; /* those whose last frame was the one before */
} facsfast_frame;

facsfast_status facsfast_pipeline_create(const facsfast_model* model,
                                         const facsfast_pipeline_options* options,
                                         facsfast_pipeline** pipeline);
/* `value_count` is twice the number of landmarks, or 0 if there is no face. `time` is in seconds.
 * `mask` is NULL, or a grey image that is not 0 where something covers the frame. */
facsfast_status facsfast_pipeline_run(facsfast_pipeline* pipeline, const facsfast_image* image,
                                      const double* landmarks, size_t value_count, double time,
                                      const facsfast_image* mask, const facsfast_frame** frame);
/* Ends the events that are still open. */
facsfast_status facsfast_pipeline_finish(facsfast_pipeline* pipeline, const facsfast_event** events,
                                         size_t* event_count);
void facsfast_pipeline_destroy(facsfast_pipeline* pipeline);

/* Landmarks from frames and one face box, for a caller who has none */

typedef struct facsfast_tracker facsfast_tracker;

/* `path` is that of tracker.facsfast; `landmark_count` is 8, 68 or 468. */
facsfast_status facsfast_tracker_create(const char* path, size_t landmark_count,
                                        facsfast_tracker** tracker);
/* `box` is left, top, width and height for the first frame, and NULL to follow on. The results are
 * ready for facsfast_pipeline_run(), and last until the next call. */
facsfast_status facsfast_tracker_run(facsfast_tracker* tracker, const facsfast_image* image,
                                     const double* box, const double** landmarks,
                                     size_t* value_count);
void facsfast_tracker_destroy(facsfast_tracker* tracker);

/* The particle filter: head pose from the image positions of known 3D points */

typedef struct facsfast_pose_filter facsfast_pose_filter;

typedef struct facsfast_pose_filter_options {
  size_t size;
  size_t particles; /* 100; many thousands are spread over OpenMP's threads */
  uint64_t seed;
} facsfast_pose_filter_options;

facsfast_status facsfast_pose_filter_create(const double* points_3d, size_t value_count,
                                            const facsfast_camera* camera,
                                            const facsfast_pose_filter_options* options,
                                            facsfast_pose_filter** filter);
/* NaN marks a missing point. The pose is NaN until 4 have been seen together. */
facsfast_status facsfast_pose_filter_run(facsfast_pose_filter* filter, const double* points_2d,
                                         size_t value_count, facsfast_pose* pose);
void facsfast_pose_filter_destroy(facsfast_pose_filter* filter);

/* The RBF warp to a frontal face */

typedef struct facsfast_warp facsfast_warp;

typedef struct facsfast_warp_options {
  size_t size;
  size_t rows, columns; /* 132 and 192 */
  double eye_distance;  /* 105 pixels */
  double eye_height;    /* 0.67 of the rows lie above the eyes */
} facsfast_warp_options;

/* The first five arguments are as in facsfast_model_info. */
facsfast_status facsfast_warp_create(const double* head_points, size_t value_count,
                                     const int32_t* rigid, size_t rigid_count, double eye_distance,
                                     const facsfast_warp_options* options, facsfast_warp** warp);
/* `points_2d` is where the rigid points were seen, which pins the warp; `value_count` may be 0. */
facsfast_status facsfast_warp_run(facsfast_warp* warp, const facsfast_image* image,
                                  const facsfast_pose* pose, const facsfast_camera* camera,
                                  const double* points_2d, size_t value_count, float* face,
                                  size_t pixel_count);
void facsfast_warp_destroy(facsfast_warp* warp);

/* Gabor energy */

typedef struct facsfast_gabor facsfast_gabor;

typedef struct facsfast_gabor_options {
  size_t size;
  size_t orientations; /* 8 */
  size_t stride;       /* 1; keeps pixels 0, stride, ... of both axes */
  double envelope;     /* 0.5 wavelengths */
} facsfast_gabor_options;

facsfast_status facsfast_gabor_create(size_t rows, size_t columns, const double* wavelengths,
                                      size_t wavelength_count,
                                      const facsfast_gabor_options* options, facsfast_gabor** bank);
/* Wavelengths x orientations x the rows and columns that are kept. */
size_t facsfast_gabor_output_count(const facsfast_gabor* bank);
facsfast_status facsfast_gabor_run(facsfast_gabor* bank, const float* pixels, size_t pixel_count,
                                   float* amplitudes, size_t output_count);
void facsfast_gabor_destroy(facsfast_gabor* bank);

/* Support vector machines that share their vectors */

typedef struct facsfast_svm facsfast_svm;

/* Of a sample x and a vector v, with d = |x - v|, the kernels are: x.v; exp(-gamma d^2);
 * (gamma x.v + constant)^degree; and 1 / (constant + d^2). */
typedef struct facsfast_svm_options {
  size_t size;
  const char* kernel; /* "linear"; or "gaussian", "polynomial" or "inverse_quadratic" */
  double gamma;       /* 1 */
  double constant;    /* 0; for "inverse_quadratic", 1 */
  int32_t degree;     /* 3 */
  int32_t reserved;   /* must be 0 */
} facsfast_svm_options;

/* `vectors` is vector_count x feature_count, and `coefficients` output_count x vector_count. */
facsfast_status facsfast_svm_create(const float* vectors, const float* coefficients,
                                    const float* intercepts, size_t vector_count,
                                    size_t feature_count, size_t output_count,
                                    const facsfast_svm_options* options, facsfast_svm** svm);
facsfast_status facsfast_svm_run(const facsfast_svm* svm, const float* sample, size_t feature_count,
                                 float* margins, size_t output_count);
void facsfast_svm_destroy(facsfast_svm* svm);

/* A hidden Markov model with diagonal Gaussian mixtures, a frame at a time */

typedef struct facsfast_hmm facsfast_hmm;

/* Shapes: states; states x states; states x mixtures; and twice states x mixtures x features. */
facsfast_status facsfast_hmm_create(const double* start, const double* transitions,
                                    const double* weights, const double* means,
                                    const double* variances, size_t state_count,
                                    size_t mixture_count, size_t feature_count, facsfast_hmm** hmm);
/* Each state's probability, given the frames so far; and their log likelihood, unless NULL. */
facsfast_status facsfast_hmm_run(facsfast_hmm* hmm, const double* observation, size_t feature_count,
                                 double* probabilities, size_t state_count, double* log_likelihood);
/* Begins a new sequence. */
void facsfast_hmm_reset(facsfast_hmm* hmm);
void facsfast_hmm_destroy(facsfast_hmm* hmm);

#ifdef __cplusplus
}
#endif

#endif

#include <utility>
#include <vector>

#include "capi/boundary.hpp"
#include "facsfast/gabor.hpp"
#include "facsfast/hmm.hpp"
#include "facsfast/svm.hpp"
#include "facsfast/warp.hpp"
#include "pose/geometry.hpp"

using namespace facsfast;
using namespace facsfast::capi;

struct facsfast_pose_filter {
  ParticleFilter core;
};

struct facsfast_warp {
  FrontalWarp plan;
  Warper core{plan};
};

struct facsfast_gabor {
  GaborBank core;
  AlignedVector<float> scratch = AlignedVector<float>(core.scratch_size());
};

struct facsfast_svm {
  Svm core;
};

struct facsfast_hmm {
  HmmFilter core;
  std::size_t states;
};

facsfast_status facsfast_pose_filter_create(const double* points_3d, size_t value_count,
                                            const facsfast_camera* camera,
                                            const facsfast_pose_filter_options* options,
                                            facsfast_pose_filter** filter) {
  return created(filter, [&] {
    const facsfast_pose_filter_options wanted = options_from(options);
    ParticleFilterSettings settings{.seed = wanted.seed};
    set_if_given(settings.particles, wanted.particles);
    return new facsfast_pose_filter{
        ParticleFilter(array(points_3d, value_count, "points_3d"), camera_from(camera), settings)};
  });
}

facsfast_status facsfast_pose_filter_run(facsfast_pose_filter* filter, const double* points_2d,
                                         size_t value_count, facsfast_pose* pose) {
  return status_of([&] {
    facsfast_pose& result = given(pose, "pose");
    result =
        pose_for_c(given(filter, "filter").core.step(array(points_2d, value_count, "points_2d")));
  });
}

void facsfast_pose_filter_destroy(facsfast_pose_filter* filter) { delete filter; }

facsfast_status facsfast_warp_create(const double* head_points, size_t value_count,
                                     const int32_t* rigid, size_t rigid_count, double eye_distance,
                                     const facsfast_warp_options* options, facsfast_warp** warp) {
  return created(warp, [&] {
    const facsfast_warp_options wanted = options_from(options);
    Crop crop;
    set_if_given(crop.rows, wanted.rows);
    set_if_given(crop.columns, wanted.columns);
    set_if_given(crop.eye_distance, wanted.eye_distance);
    set_if_given(crop.eye_height, wanted.eye_height);
    Head head(array(head_points, value_count, "head_points"), array(rigid, rigid_count, "rigid"),
              eye_distance);
    return new facsfast_warp{FrontalWarp(std::move(head), crop)};
  });
}

facsfast_status facsfast_warp_run(facsfast_warp* warp, const facsfast_image* image,
                                  const facsfast_pose* pose, const facsfast_camera* camera,
                                  const double* points_2d, size_t value_count, float* face,
                                  size_t pixel_count) {
  return status_of([&] {
    const std::span shape = given(warp, "warp").plan.head().rigid_points();
    const Pose placed{std::to_array(given(pose, "pose").rotation),
                      std::to_array(pose->translation)};
    require_size(pixel_count, warp->plan.crop().rows * warp->plan.crop().columns, "face");
    require(warp->core.place(placed, camera_from(camera), shape,
                             array(points_2d, value_count, "points_2d")),
            "pose must be finite, and put the head in front of the camera");
    for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
      require(norm(transposed(placed.rotation) * (placed.rotation * axis) - axis) < 1e-3,
              "pose.rotation must be a rotation");
    }
    warp->core.sample(image_from(image, "image"), array(face, pixel_count, "face"));
  });
}

void facsfast_warp_destroy(facsfast_warp* warp) { delete warp; }

facsfast_status facsfast_gabor_create(size_t rows, size_t columns, const double* wavelengths,
                                      size_t wavelength_count,
                                      const facsfast_gabor_options* options,
                                      facsfast_gabor** bank) {
  return created(bank, [&] {
    const facsfast_gabor_options wanted = options_from(options);
    const std::span lengths = array(wavelengths, wavelength_count, "wavelengths");
    GaborSettings settings{rows, columns, {lengths.begin(), lengths.end()}};
    set_if_given(settings.orientations, wanted.orientations);
    set_if_given(settings.stride, wanted.stride);
    set_if_given(settings.envelope, wanted.envelope);
    return new facsfast_gabor{GaborBank(settings)};
  });
}

size_t facsfast_gabor_output_count(const facsfast_gabor* bank) {
  return bank != nullptr ? bank->core.output_size() : 0;
}

facsfast_status facsfast_gabor_run(facsfast_gabor* bank, const float* pixels, size_t pixel_count,
                                   float* amplitudes, size_t output_count) {
  return status_of([&] {
    given(bank, "bank");
    bank->core.energy(array(pixels, pixel_count, "pixels"),
                      array(amplitudes, output_count, "amplitudes"), bank->scratch);
  });
}

void facsfast_gabor_destroy(facsfast_gabor* bank) { delete bank; }

facsfast_status facsfast_svm_create(const float* vectors, const float* coefficients,
                                    const float* intercepts, size_t vector_count,
                                    size_t feature_count, size_t output_count,
                                    const facsfast_svm_options* options, facsfast_svm** svm) {
  return created(svm, [&] {
    const facsfast_svm_options wanted = options_from(options);
    SvmKernel kernel{.constant = wanted.constant};
    if (wanted.kernel != nullptr) kernel.type = svm_kernel_named(wanted.kernel);
    set_if_given(kernel.gamma, wanted.gamma);
    set_if_given(kernel.degree, wanted.degree);
    if (kernel.type == svm_kernel_named("inverse_quadratic") && kernel.constant == 0) {
      kernel.constant = 1;
    }
    require(wanted.reserved == 0, "the options need a newer facsfast");
    return new facsfast_svm{
        Svm(kernel, feature_count, array(vectors, count_of(vector_count, feature_count), "vectors"),
            array(coefficients, count_of(output_count, vector_count), "coefficients"),
            array(intercepts, output_count, "intercepts"))};
  });
}

facsfast_status facsfast_svm_run(const facsfast_svm* svm, const float* sample, size_t feature_count,
                                 float* margins, size_t output_count) {
  return status_of([&] {
    require_size(feature_count, given(svm, "svm").core.features(), "sample");
    svm->core.decide(array(sample, feature_count, "sample"),
                     array(margins, output_count, "margins"));
  });
}

void facsfast_svm_destroy(facsfast_svm* svm) { delete svm; }

facsfast_status facsfast_hmm_create(const double* start, const double* transitions,
                                    const double* weights, const double* means,
                                    const double* variances, size_t state_count,
                                    size_t mixture_count, size_t feature_count,
                                    facsfast_hmm** hmm) {
  return created(hmm, [&] {
    const auto copy = [](const double* values, std::size_t count, const char* name) {
      const std::span own = array(values, count, name);
      return std::vector(own.begin(), own.end());
    };
    const std::size_t all = count_of(state_count, mixture_count, feature_count);
    const Hmm model({state_count, mixture_count, feature_count, copy(start, state_count, "start"),
                     copy(transitions, count_of(state_count, state_count), "transitions"),
                     copy(weights, state_count * mixture_count, "weights"),
                     copy(means, all, "means"), copy(variances, all, "variances")});
    return new facsfast_hmm{HmmFilter(model), state_count};
  });
}

facsfast_status facsfast_hmm_run(facsfast_hmm* hmm, const double* observation, size_t feature_count,
                                 double* probabilities, size_t state_count,
                                 double* log_likelihood) {
  return status_of([&] {
    require_size(state_count, given(hmm, "hmm").states, "probabilities");
    double* const target = &given(probabilities, "probabilities");
    std::ranges::copy(hmm->core.step(array(observation, feature_count, "observation")), target);
    if (log_likelihood != nullptr) *log_likelihood = hmm->core.log_likelihood();
  });
}

void facsfast_hmm_reset(facsfast_hmm* hmm) {
  if (hmm != nullptr) hmm->core.reset();
}

void facsfast_hmm_destroy(facsfast_hmm* hmm) { delete hmm; }

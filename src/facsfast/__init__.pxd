# The C interface, for `cimport facsfast`. facsfast/facsfast.h explains it.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

cdef extern from "facsfast/facsfast.h" nogil:
    const char* FACSFAST_VERSION
    const char* facsfast_version()

    ctypedef enum facsfast_status:
        FACSFAST_OK
        FACSFAST_INVALID_ARGUMENT
        FACSFAST_FILE_ERROR
        FACSFAST_OUT_OF_MEMORY
        FACSFAST_INTERNAL_ERROR

    const char* facsfast_error_message()

    ctypedef enum facsfast_format:
        FACSFAST_GREY
        FACSFAST_RGB
        FACSFAST_BGR
        FACSFAST_RGBA
        FACSFAST_BGRA

    ctypedef struct facsfast_image:
        const uint8_t* data
        int32_t format
        int32_t width, height
        ptrdiff_t stride

    ctypedef struct facsfast_camera:
        double fx, fy, cx, cy

    ctypedef struct facsfast_pose:
        double rotation[9], translation[3]
        double pitch, yaw, roll

    ctypedef struct facsfast_model

    ctypedef struct facsfast_model_info:
        size_t unit_count
        const char* const* unit_names
        size_t landmark_count
        const double* head_points
        size_t rigid_count
        const int32_t* rigid
        double eye_distance

    facsfast_status facsfast_model_load(const char* path, facsfast_model** model)
    facsfast_status facsfast_model_parse(const void* bytes, size_t size, facsfast_model** model)
    const facsfast_model_info* facsfast_model_describe(const facsfast_model* model)
    void facsfast_model_destroy(facsfast_model* model)

    ctypedef struct facsfast_pipeline

    ctypedef struct facsfast_pipeline_options:
        size_t size
        const facsfast_camera* camera
        const float* neutral_levels
        size_t neutral_level_count
        const double* layout
        size_t layout_value_count

    ctypedef struct facsfast_code:
        float score
        float intensity
        int32_t present

    ctypedef enum facsfast_side:
        FACSFAST_SIDE_UNKNOWN
        FACSFAST_SIDE_RIGHT
        FACSFAST_SIDE_LEFT
        FACSFAST_SIDE_BOTH

    ctypedef struct facsfast_event:
        size_t unit
        int64_t onset_frame, apex_frame, offset_frame
        double onset_time, apex_time, offset_time
        float peak
        int32_t side
        int32_t duchenne

    ctypedef struct facsfast_frame:
        int64_t number
        int32_t success
        facsfast_pose pose
        size_t unit_count
        const facsfast_code* units
        const facsfast_code* left
        const facsfast_code* right
        size_t level_count
        const float* levels
        size_t event_count
        const facsfast_event* events

    facsfast_status facsfast_pipeline_create(const facsfast_model* model, const
        facsfast_pipeline_options* options, facsfast_pipeline** pipeline)
    facsfast_status facsfast_pipeline_run(facsfast_pipeline* pipeline, const facsfast_image* image,
        const double* landmarks, size_t value_count, double time, const facsfast_image* mask, const
        facsfast_frame** frame)
    facsfast_status facsfast_pipeline_finish(facsfast_pipeline* pipeline, const facsfast_event**
        events, size_t* event_count)
    void facsfast_pipeline_destroy(facsfast_pipeline* pipeline)

    ctypedef struct facsfast_tracker
    facsfast_status facsfast_tracker_create(const char* path, size_t landmark_count,
        facsfast_tracker** tracker)
    facsfast_status facsfast_tracker_run(facsfast_tracker* tracker, const facsfast_image* image,
        const double* box, const double** landmarks, size_t* value_count)
    void facsfast_tracker_destroy(facsfast_tracker* tracker)

    ctypedef struct facsfast_pose_filter

    ctypedef struct facsfast_pose_filter_options:
        size_t size
        size_t particles
        uint64_t seed

    facsfast_status facsfast_pose_filter_create(const double* points_3d, size_t value_count, const
        facsfast_camera* camera, const facsfast_pose_filter_options* options, facsfast_pose_filter**
        filter)
    facsfast_status facsfast_pose_filter_run(facsfast_pose_filter* filter, const double* points_2d,
        size_t value_count, facsfast_pose* pose)
    void facsfast_pose_filter_destroy(facsfast_pose_filter* filter)

    ctypedef struct facsfast_warp

    ctypedef struct facsfast_warp_options:
        size_t size
        size_t rows, columns
        double eye_distance
        double eye_height

    facsfast_status facsfast_warp_create(const double* head_points, size_t value_count, const
        int32_t* rigid, size_t rigid_count, double eye_distance, const facsfast_warp_options*
        options, facsfast_warp** warp)
    facsfast_status facsfast_warp_run(facsfast_warp* warp, const facsfast_image* image, const
        facsfast_pose* pose, const facsfast_camera* camera, const double* points_2d, size_t
        value_count, float* face, size_t pixel_count)
    void facsfast_warp_destroy(facsfast_warp* warp)

    ctypedef struct facsfast_gabor

    ctypedef struct facsfast_gabor_options:
        size_t size
        size_t orientations
        size_t stride
        double envelope

    facsfast_status facsfast_gabor_create(size_t rows, size_t columns, const double* wavelengths,
        size_t wavelength_count, const facsfast_gabor_options* options, facsfast_gabor** bank)
    size_t facsfast_gabor_output_count(const facsfast_gabor* bank)
    facsfast_status facsfast_gabor_run(facsfast_gabor* bank, const float* pixels, size_t
        pixel_count, float* amplitudes, size_t output_count)
    void facsfast_gabor_destroy(facsfast_gabor* bank)

    ctypedef struct facsfast_svm

    ctypedef struct facsfast_svm_options:
        size_t size
        const char* kernel
        double gamma
        double constant
        int32_t degree
        int32_t reserved

    facsfast_status facsfast_svm_create(const float* vectors, const float* coefficients, const
        float* intercepts, size_t vector_count, size_t feature_count, size_t output_count, const
        facsfast_svm_options* options, facsfast_svm** svm)
    facsfast_status facsfast_svm_run(const facsfast_svm* svm, const float* sample, size_t
        feature_count, float* margins, size_t output_count)
    void facsfast_svm_destroy(facsfast_svm* svm)

    ctypedef struct facsfast_hmm
    facsfast_status facsfast_hmm_create(const double* start, const double* transitions, const
        double* weights, const double* means, const double* variances, size_t state_count, size_t
        mixture_count, size_t feature_count, facsfast_hmm** hmm)
    facsfast_status facsfast_hmm_run(facsfast_hmm* hmm, const double* observation, size_t
        feature_count, double* probabilities, size_t state_count, double* log_likelihood)
    void facsfast_hmm_reset(facsfast_hmm* hmm)
    void facsfast_hmm_destroy(facsfast_hmm* hmm)

"""A tracker's own extension module, which calls facsfast without the GIL."""

import os

cimport facsfast as ff
from libc.stdint cimport uint8_t


cdef int check(ff.facsfast_status status) except -1:
    if status != ff.FACSFAST_OK:
        raise ValueError(ff.facsfast_error_message().decode(errors="replace"))
    return 0


cdef class Coder:
    cdef ff.facsfast_model* model
    cdef ff.facsfast_pipeline* pipeline

    def __cinit__(self, model_path):
        check(ff.facsfast_model_load(os.fsencode(model_path), &self.model))
        check(ff.facsfast_pipeline_create(self.model, NULL, &self.pipeline))

    def __dealloc__(self):
        ff.facsfast_pipeline_destroy(self.pipeline)
        ff.facsfast_model_destroy(self.model)

    def scores(self, const uint8_t[:, :, ::1] rgb, const double[:, ::1] landmarks, double time):
        """Each unit's score in the next frame, or None if the landmarks fit no face."""
        if rgb.shape[2] != 3:
            raise ValueError("rgb must have three channels")
        cdef ff.facsfast_image image = ff.facsfast_image(
            &rgb[0, 0, 0], ff.FACSFAST_RGB, rgb.shape[1], rgb.shape[0], rgb.strides[0]
        )
        cdef const double* points = &landmarks[0, 0]
        cdef size_t count = landmarks.shape[0] * landmarks.shape[1]
        cdef const ff.facsfast_frame* frame
        cdef ff.facsfast_status status
        with nogil:
            status = ff.facsfast_pipeline_run(self.pipeline, &image, points, count, time, NULL, &frame)
        check(status)
        return [frame.units[i].score for i in range(frame.unit_count)] if frame.success else None

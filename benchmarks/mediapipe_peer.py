"""Runs in MediaPipe's own environment: for each path on standard input, prints the seconds that
its refined FaceMesh takes over the clip, with decoding and without. Start-up is not counted."""

import sys
import time

import av
import mediapipe
import numpy as np

for line in sys.stdin:
    with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
        mesh.process(np.zeros((64, 64, 3), np.uint8))  # its networks load on the first frame
        start, own = time.perf_counter(), 0.0
        with av.open(line.rstrip("\n")) as container:
            container.streams.video[0].thread_count = 1
            for frame in container.decode(video=0):
                rgb = frame.to_ndarray(format="rgb24")
                rgb = np.ascontiguousarray(np.rot90(rgb, frame.rotation // 90))
                rgb.flags.writeable = False  # spares MediaPipe a copy
                own -= time.perf_counter()
                mesh.process(rgb)
                own += time.perf_counter()
        print(time.perf_counter() - start, own, flush=True)

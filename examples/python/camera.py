"""python camera.py [CLIP]: prints the events of the first camera, or of a clip, as they end."""

import sys
import time

import cv2

import facsfast

clip = sys.argv[1] if len(sys.argv) > 1 else None
camera, analyzer, start = cv2.VideoCapture(clip or 0), facsfast.Analyzer(), time.monotonic()
if not camera.isOpened():
    sys.exit(f"cannot open {clip or 'the camera'}")
running = True
while running:
    running, bgr = camera.read()
    if running:
        seconds = camera.get(cv2.CAP_PROP_POS_MSEC) / 1000 if clip else time.monotonic() - start
        analyzer.process(bgr[..., ::-1], seconds)
    for event in analyzer.take_events(finish=not running):
        print(f"{event.au} {event.onset_s:.2f} {event.offset_s:.2f}", flush=True)

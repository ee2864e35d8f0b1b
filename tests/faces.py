"""Synthetic heads and cameras with known answers."""

import numpy as np
from scipy.spatial.transform import Rotation

import facsfast

CAMERA = np.array([[900.0, 0, 320], [0, 900, 240], [0, 0, 1]])


def pose_of(pitch=0.0, yaw=0.0, roll=0.0, at=(0, -20, 600)):
    """Angles in degrees."""
    rotation = Rotation.from_euler("XYZ", [pitch, yaw, roll], degrees=True).as_matrix()
    return facsfast.Pose(np.column_stack([rotation, at]))


def project(points, pose, camera=CAMERA):
    seen = (points @ pose.rotation.T + pose.translation) @ camera.T
    return seen[:, :2] / seen[:, 2:]


def depth(x, y):
    """A bowl with a nose on it, in mm."""
    return (x / 11) ** 2 + (y / 25) ** 2 - 30 * np.exp(-((x / 9) ** 2) - ((y - 25) / 18) ** 2)


def toy_head():
    x, y = np.mgrid[-72:73:6, -60:73:6].reshape(2, -1)
    rigid = np.flatnonzero((x % 36 == 0) & (y % 24 == 0))
    return facsfast.Head(np.column_stack([x, y, depth(x, y)]), rigid, 63)


def skin(x, y):
    return 128 + 50 * np.sin(x / 7) + 50 * np.cos(y / 9)


def photograph(pose, stretch=1.0):
    """The toy head, widened by `stretch`, drawn with a depth buffer."""
    x, y = np.mgrid[-80:80:0.2, -70:70:0.2].reshape(2, -1)
    points = np.column_stack([x * stretch, y, depth(x, y)])
    far_first = np.argsort(-(points @ pose.rotation[2]))
    columns, rows = project(points, pose)[far_first].round().astype(int).T
    image = np.zeros((480, 640), np.float32)
    image[rows.clip(0, 479), columns.clip(0, 639)] = skin(x, y)[far_first]
    return image

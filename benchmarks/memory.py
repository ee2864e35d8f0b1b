"""The command's peak memory on a clip repeated to one minute and to twenty."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import av
from report import Report


def repeat(clip: Path, times: int, path: Path) -> None:
    with av.open(path, "w") as output:
        for turn in range(times):
            with av.open(clip) as source:
                stream = source.streams.video[0]
                if turn == 0:
                    copy = output.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.dts is not None:
                        packet.pts += turn * stream.duration
                        packet.dts += turn * stream.duration
                        packet.stream = copy
                        output.mux(packet)


def peak_megabytes(*arguments: object) -> float:
    command = [sys.executable, "-m", "facsfast", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("facsfast failed")
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    report, peaks = Report(), []
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own: a child's peak starts from its parent's size.
        subprocess.run([sys.executable, "-m", "facsfast.demo", f"{name}/demo.mp4"], check=True)
        for minutes in (1, 20):
            video = Path(name, f"{minutes}.mkv")
            repeat(Path(name, "demo.mp4"), 6 * minutes, video)
            peaks.append(peak_megabytes("analyze", video, "-o", name))
            report.figure(f"peak MB over {minutes} min", peaks[-1])
    report.figure("growth", peaks[1] / peaks[0], most=1.1)
    report.finish()

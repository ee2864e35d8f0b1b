// A lane for each unit, with its intensity and events. Drawing costs one pass over the rows in view.

const LABELS = 64, RULER = 20; // pixels
const TICK_SECONDS = [0.02, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 14400];

const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

class Timeline {
  // `scene()` gives the face, its events and the selected one.
  constructor(scene, onClick) {
    this.canvas = byId("lanes");
    this.scene = scene;
    this.whole = [timeOf(firstFrame), timeOf(lastFrame + 1)];
    [this.start, this.end] = this.whole;
    this.playhead = this.start;
    new ResizeObserver(() => this.draw()).observe(byId("timeline"));

    this.canvas.addEventListener("wheel", (wheel) => {
      wheel.preventDefault();
      if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) this.pan(wheel.deltaX);
      else this.zoom(1.003 ** clamp(wheel.deltaY, -200, 200), this.timeAt(wheel.offsetX));
    }, { passive: false });
    let drag = null;
    this.canvas.onpointerdown = (pointer) => {
      drag = { x: pointer.offsetX, moved: false };
      this.canvas.setPointerCapture(pointer.pointerId);
    };
    this.canvas.onpointermove = (pointer) => {
      if (!drag || (!drag.moved && Math.abs(pointer.offsetX - drag.x) < 4)) return;
      this.pan(drag.x - pointer.offsetX);
      drag = { x: pointer.offsetX, moved: true };
    };
    this.canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
      const unit = units[Math.floor((y - RULER) / this.laneHeight)];
      if (drag && !drag.moved) onClick(this.eventAt(x, unit), frameAt(this.timeAt(x)), unit);
      drag = null;
    };
  }

  get width() { return this.canvas.clientWidth - LABELS; }
  get laneHeight() { return (this.canvas.clientHeight - RULER) / units.length; }
  xOf(time) { return LABELS + ((time - this.start) / (this.end - this.start)) * this.width; }
  timeAt(x) { return this.start + ((x - LABELS) / this.width) * (this.end - this.start); }

  eventAt(x, unit) {
    const distance = (event) =>
      Math.max(this.xOf(timeOf(event.onset)) - x, x - this.xOf(timeOf(event.offset + 1)), 0);
    const near = this.scene().events.filter((event) => event.unit === unit && distance(event) <= 3);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  show(start, length) {
    const [first, last] = this.whole;
    length = Math.min(Math.max(length, 8 * usualStep), last - first);
    this.start = clamp(start, first, last - length);
    this.end = this.start + length;
    this.due ||= requestAnimationFrame(() => this.draw());
  }

  zoom(factor, around = this.playhead) {
    const length = this.end - this.start;
    factor = Math.max(factor, (8 * usualStep) / length);
    this.show(around - (around - this.start) * factor, length * factor);
  }

  pan(pixels) {
    this.show(this.timeAt(LABELS + pixels), this.end - this.start);
  }

  follow(time) {
    const length = this.end - this.start;
    if (time !== this.playhead && (time < this.start || time >= this.end)) {
      this.show(time - length / 4, length);
    }
    this.playhead = time;
    this.placePlayhead();
  }

  placePlayhead() {
    const x = this.xOf(this.playhead);
    byId("playhead").style.transform = `translateX(${x < LABELS - 1 ? -9 : x}px)`;
  }

  draw() {
    this.due = 0;
    const { canvas } = this, pen = canvas.getContext("2d"), { face, events, selected } = this.scene();
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `${clamp(this.laneHeight - 2, 7, 12)}px system-ui, sans-serif`;
    pen.textBaseline = "middle";
    this.drawGrid(pen);
    pen.beginPath();
    pen.rect(LABELS, RULER, this.width, canvas.clientHeight);
    pen.clip();
    if (face) this.drawCurves(pen, face);
    this.drawEvents(pen, events, selected);
    this.placePlayhead();
  }

  drawGrid(pen) {
    const { laneHeight, width } = this, text = colourOf("quiet"), line = colourOf("line");
    units.forEach((unit, lane) => {
      pen.fillStyle = lane % 2 ? "#fff" : "#f6f7f9";
      pen.fillRect(0, RULER + lane * laneHeight, LABELS + width, laneHeight);
      pen.fillStyle = text;
      pen.fillText(unit, 4, RULER + (lane + 0.5) * laneHeight, LABELS - 8);
    });
    const step = TICK_SECONDS.find((each) => each * width > 80 * (this.end - this.start)) ?? 86400;
    for (let tick = Math.ceil(this.start / step); tick * step <= this.end; tick++) {
      const x = Math.round(this.xOf(tick * step));
      pen.fillStyle = line;
      pen.fillRect(x, 0, 1, this.canvas.clientHeight);
      pen.fillStyle = text;
      pen.fillText(clockTime(tick * step, step < 1 ? 2 : 0), x + 4, RULER / 2);
    }
  }

  // A column of pixels shows its highest level, so that a blink is not lost in an hour.
  drawCurves(pen, face) {
    const { laneHeight } = this, count = units.length, columns = Math.ceil(this.width);
    const { hidden, level } = data.scales, peaks = new Int16Array(columns * count).fill(-1);
    const scale = this.width / (this.end - this.start), last = frameAt(this.end);
    for (let row = countUpTo(face.frames, frameAt(this.start) - 1); face.frames[row] <= last; row++) {
      const frame = face.frames[row];
      const from = clamp(Math.floor((timeOf(frame) - this.start) * scale), 0, columns - 1);
      const to = clamp(Math.floor((timeOf(frame + 1) - this.start) * scale), from + 1, columns);
      for (let unit = 0; unit < count; unit++) {
        const value = face.levels[row * count + unit];
        for (let at = from * count + unit; value !== hidden && at < to * count; at += count) {
          if (value > peaks[at]) peaks[at] = value;
        }
      }
    }
    for (let lane = 0; lane < count; lane++) {
      const floor = RULER + (lane + 1) * laneHeight - 1;
      for (let from = 0, to = 1; from < columns; from = to++) {
        const peak = peaks[from * count + lane];
        while (to < columns && peaks[to * count + lane] === peak) to++;
        const height = peak < 0 ? laneHeight - 1 : 0.6 + (peak / (5 * level)) * (laneHeight - 2);
        pen.fillStyle = peak < 0 ? "#dfdfdf" : "#3d4654";
        pen.fillRect(LABELS + from, floor - height, to - from, height);
      }
    }
  }

  drawEvents(pen, events, selected) {
    const { laneHeight, width } = this, colours = {}, scale = width / (this.end - this.start);
    const xOf = (frame) => LABELS + (timeOf(frame) - this.start) * scale;
    for (const event of events) {
      const left = xOf(event.onset), right = xOf(event.offset + 1);
      if (right < LABELS || left > LABELS + width) continue;
      const top = RULER + units.indexOf(event.unit) * laneHeight;
      const box = [left, top + 0.5, Math.max(right - left, 1), laneHeight - 1];
      pen.fillStyle = colours[event.status] ??= colourOf(event.status);
      pen.globalAlpha = 0.3;
      pen.fillRect(...box);
      pen.globalAlpha = 1;
      if (right - left > 4) pen.fillRect(xOf(event.apex), top, 2, laneHeight);
      if (event === selected) pen.strokeRect(...box);
    }
  }
}

// The page's data. Frames have the numbers of the tables; a face's arrays have a row for each
// frame in which it was measured.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function unpacked(text, Type) {
  const characters = atob(text), bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new Type(bytes.buffer);
}

// How many of the sorted values are at most `value`.
function countUpTo(values, value) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const data = JSON.parse(byId("data").textContent);
const times = unpacked(data.times, Float64Array);
const { firstFrame, units } = data, lastFrame = firstFrame + times.length - 1;
const usualStep = (times.at(-1) - times[0]) / (times.length - 1) || 0.04;

const timeOf = (frame) => times[frame - firstFrame] ?? times.at(-1) + usualStep;
const frameAt = (time) => firstFrame + Math.max(countUpTo(times, time) - 1, 0);

function clockTime(seconds, digits = 2) {
  const rounded = Number(seconds.toFixed(digits)), minutes = Math.floor(rounded / 60);
  const rest = (rounded - 60 * minutes).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

class Face {
  constructor(stored) {
    this.id = stored.id;
    this.frames = unpacked(stored.frames, Int32Array);
    this.tiles = unpacked(stored.tiles, Int8Array);
    this.levels = unpacked(stored.levels, Uint8Array);
    this.angles = unpacked(stored.angles, Int16Array);
    this.boxes = unpacked(stored.boxes, Int16Array);
  }

  // -1 if the face was not measured in that frame.
  rowOf(frame) {
    const row = countUpTo(this.frames, frame) - 1;
    return this.frames[row] === frame ? row : -1;
  }

  // NaN where the unit is hidden.
  level(row, unitIndex) {
    const stored = this.levels[row * units.length + unitIndex];
    return stored === data.scales.hidden ? NaN : stored / data.scales.level;
  }
}

const faces = data.faces.map((stored) => new Face(stored));

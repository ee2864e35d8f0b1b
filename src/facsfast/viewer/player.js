// Draws the film's current frame. All that is shown follows the frame that the browser really
// presents, so nothing can fall out of step.

class Player {
  constructor(onFrame, onFault) {
    this.film = byId("film");
    this.stamps = unpacked(data.stamps, Float64Array);
    this.shown = this.wanted = firstFrame;
    this.onFrame = onFrame;
    [byId("picture").width, byId("picture").height] = data.window.map((side) => side * this.zoom);
    [byId("frontal").width, byId("frontal").height] = data.tile;

    const presented = (_, { mediaTime }) => {
      this.shown = firstFrame + Math.max(countUpTo(this.stamps, mediaTime + 2e-4) - 1, 0);
      if (!this.film.paused && !this.film.seeking) this.wanted = this.shown;
      this.film.requestVideoFrameCallback(presented);
      onFrame();
    };
    this.film.requestVideoFrameCallback(presented);
    this.film.onplay = this.film.onpause = () => {
      byId("play").textContent = this.film.paused ? "Play" : "Pause";
    };
    this.film.onended = () => this.seek(lastFrame);
    this.film.onerror = () => onFault(`Keep ${decodeURIComponent(data.film)} beside this page.`);
    this.film.src = `./${data.film}`;
  }

  // Small videos are enlarged before they are drawn on, so that lines stay thin.
  get zoom() {
    return Math.ceil(600 / Math.max(...data.window));
  }

  seek(frame) {
    this.film.pause();
    this.wanted = clamp(frame, firstFrame, lastFrame);
    this.film.currentTime = this.stamps[this.wanted - firstFrame] + 5e-4;
    if (this.film.error) {
      this.shown = this.wanted;
      this.onFrame();
    }
  }

  toggle() {
    if (!this.film.paused) return this.seek(this.shown);
    if (this.wanted === lastFrame) this.seek(firstFrame);
    this.film.play().catch(() => {}); // a pause may overtake it
  }

  draw(chosen) {
    const picture = byId("picture").getContext("2d"), [columns, rows] = data.window;
    picture.setTransform(this.zoom, 0, 0, this.zoom, 0, 0);
    picture.drawImage(this.film, 0, 0, columns, rows, 0, 0, columns, rows);
    if (byId("pose").checked) faces.forEach((face) => this.drawPose(picture, face, face === chosen));

    const frontal = byId("frontal").getContext("2d"), [width, height] = data.tile;
    const tile = chosen?.tiles[chosen.rowOf(this.shown)] ?? -1;
    frontal.clearRect(0, 0, width, height);
    if (tile >= 0) frontal.drawImage(this.film, tile * width, rows, width, height, 0, 0, width, height);
  }

  drawPose(picture, face, isChosen) {
    const row = face.rowOf(this.shown);
    if (row < 0) return;
    const corner = (index) =>
      [0, 1].map((axis) => face.boxes[16 * row + 2 * index + axis] / data.scales.box);
    const size = Math.max(...data.window) / 45;
    picture.strokeStyle = picture.fillStyle = isChosen ? "#46e6a0" : "#f3f3f3";
    picture.lineWidth = size / 5;
    data.edges.forEach((edges, inFront) => {
      picture.globalAlpha = inFront ? 1 : 0.45;
      picture.beginPath();
      for (const [from, to] of edges) {
        picture.moveTo(...corner(from));
        picture.lineTo(...corner(to));
      }
      picture.stroke();
    });
    picture.font = `bold ${size}px sans-serif`;
    if (faces.length > 1) picture.fillText(face.id, corner(0)[0] + size / 3, corner(0)[1] + size);
  }
}

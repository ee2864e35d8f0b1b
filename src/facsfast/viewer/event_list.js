// The list of events. Only the rows in view exist, since an hour has thousands.

const ROW = 22; // pixels, as in the style sheet

class EventList {
  constructor(onChoose) {
    this.box = byId("events");
    this.events = [];
    this.onChoose = onChoose;
    this.box.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.box);
  }

  show(events, selected) {
    const top = events.indexOf(selected) * ROW;
    Object.assign(this, { events, selected });
    byId("event-rows").style.height = `${events.length * ROW}px`;
    if (top >= 0) this.box.scrollTop = clamp(this.box.scrollTop, top + 2 * ROW - this.box.clientHeight, top - ROW);
    this.draw();
  }

  draw() {
    const first = Math.floor(this.box.scrollTop / ROW);
    const inView = this.events.slice(first, first + Math.ceil(this.box.clientHeight / ROW) + 1);
    byId("event-rows").replaceChildren(...inView.map((event, index) => this.row(event, first + index)));
  }

  row(event, index) {
    const row = document.createElement("div"), seconds = timeOf(event.offset + 1) - timeOf(event.onset);
    const cells = [event.unit, event.side, clockTime(timeOf(event.onset)), `${seconds.toFixed(2)} s`];
    for (const text of [...cells, event.peak.toFixed(1), event.status]) {
      row.appendChild(document.createElement("span")).textContent = text;
    }
    row.lastChild.style.color = `var(--${event.status})`;
    row.className = `event ${event.status}${event === this.selected ? " selected" : ""}`;
    row.style.top = `${index * ROW}px`;
    row.onclick = () => this.onChoose(event);
    return row;
  }
}

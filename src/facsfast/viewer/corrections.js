// The events, and the changes made to them. The browser keeps those between visits.

const EDITABLE = ["side", "onset", "apex", "offset", "peak", "status"];

class Corrections {
  constructor() {
    this.events = data.events.map(([face, unit, side, onset, apex, offset, peak]) => {
      const coded = { side, onset, apex, offset, peak, status: "unchecked" };
      return { face, unit, ...coded, coded, codedOnset: onset };
    });
    this.subjects = Object.fromEntries(
      faces.map(({ id }) => [id, faces.length > 1 ? `${data.name} face ${id}` : data.name]),
    );
    this.unsaved = false;
    try {
      const kept = JSON.parse(localStorage.getItem(data.key));
      if (kept) this.merge(kept.changed, kept.subjects);
    } catch {
      // The browser keeps nothing for local pages.
    }
  }

  of(face) {
    return this.events.filter((event) => event.face === face?.id).sort((a, b) => a.onset - b.onset);
  }

  // A change belongs to the event that was coded with that onset. Without one, it stands alone.
  merge(changed, subjects) {
    const key = (event) => `${event.face} ${event.unit} ${event.codedOnset ?? `+${event.onset}`}`;
    const known = new Map(this.events.map((event) => [key(event), event]));
    for (const change of changed) {
      const event = known.get(key(change));
      if (event) EDITABLE.forEach((name) => (event[name] = change[name]));
      else this.events.push({ ...change, coded: undefined });
    }
    Object.assign(this.subjects, subjects);
  }

  // Each of the rest returns the event to select.
  add(face, unit, fields) {
    const event = { side: "both", peak: 2, ...fields, face: face.id, unit, status: "added" };
    this.events.push(Object.assign(event, { coded: undefined, codedOnset: null }));
    return event;
  }

  judge(event, right) {
    if (!right) return event.codedOnset === null ? this.restore(event) : this.set(event, "rejected");
    const same = EDITABLE.every((name) => name === "status" || event[name] === event.coded?.[name]);
    return this.set(event, event.codedOnset === null ? "added" : same ? "confirmed" : "corrected");
  }

  set(event, status) {
    return Object.assign(event, { status });
  }

  edit(event, fields) {
    Object.assign(event, fields);
    if ("apex" in fields || "onset" in fields) event.offset = Math.max(event.offset, ...Object.values(fields));
    if ("apex" in fields || "offset" in fields) event.onset = Math.min(event.onset, ...Object.values(fields));
    event.apex = clamp(event.apex, event.onset, event.offset);
    return this.judge(event, true);
  }

  // The unit that was coded is then wrong, and the other one was missed.
  rename(event, face, unit) {
    const added = this.add(face, unit, event);
    this.judge(event, false);
    return added;
  }

  restore(event) {
    if (event.coded) return Object.assign(event, event.coded);
    this.events.splice(this.events.indexOf(event), 1);
    return undefined;
  }

  keep() {
    this.unsaved = true;
    const changed = this.events.filter((event) => event.status !== "unchecked");
    const kept = { changed: changed.map(({ coded, ...own }) => own), subjects: this.subjects };
    try {
      localStorage.setItem(data.key, JSON.stringify(kept));
    } catch {
      // Leaving the page still asks first.
    }
  }
}

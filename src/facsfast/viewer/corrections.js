// The events, and the changes made to them. The browser keeps those between visits.

const EDITABLE = ["side", "onset", "apex", "offset", "peak", "status"];

const keyOf = (event) => `${event.face} ${event.unit} ${event.origin}`;
const isAdded = (event) => event.origin.startsWith("added");

class Corrections {
  constructor() {
    this.unsaved = false;
    this.recall();
  }

  // An event's origin tells it from the rest of its unit's, whatever is done to it.
  recall() {
    this.events = data.events.map(([face, unit, side, onset, apex, offset, peak]) => {
      const coded = { side, onset, apex, offset, peak, status: "unchecked" };
      return { face, unit, ...coded, coded, origin: `at ${onset}` };
    });
    this.subjects = Object.fromEntries(
      faces.map(({ id }) => [id, faces.length > 1 ? `${data.name} face${id}` : data.name]),
    );
    try {
      const kept = JSON.parse(localStorage.getItem(data.key));
      if (kept) this.merge(kept.changed, kept.subjects);
      this.onlyChecked = Boolean(kept?.onlyChecked);
    } catch {
      // The browser keeps nothing for local pages.
    }
  }

  of(face) {
    return this.events.filter((event) => event.face === face?.id).sort((a, b) => a.onset - b.onset);
  }

  // A change whose event this page does not have stands alone.
  merge(changed, subjects) {
    const known = new Map(this.events.map((event) => [keyOf(event), event]));
    for (const change of changed) {
      const event = known.get(keyOf(change));
      if (event) EDITABLE.forEach((name) => (event[name] = change[name] ?? event[name]));
      else this.events.push({ ...change, peak: change.peak ?? 2 });
    }
    Object.assign(this.subjects, subjects);
  }

  // Each of the rest returns the event to select.
  add(face, unit, fields) {
    const origin = `added ${Math.random().toString(36).slice(2, 10)}`;
    this.events.push({ side: "both", peak: 2, ...fields, face: face.id, unit, origin, coded: undefined });
    return this.set(this.events.at(-1), "added");
  }

  judge(event, right) {
    if (!right) return isAdded(event) ? this.remove(event) : this.set(event, "rejected");
    const same = EDITABLE.every((name) => name === "status" || event[name] === event.coded?.[name]);
    return this.set(event, isAdded(event) ? "added" : same ? "confirmed" : "corrected");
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
    const added = this.add(face, unit, { replaces: keyOf(event), ...event });
    this.judge(event, false);
    return added;
  }

  restore(event) {
    if (event.coded) return Object.assign(event, event.coded);
    this.remove(event);
    const replaced = this.events.find((each) => keyOf(each) === event.replaces);
    return replaced && this.restore(replaced);
  }

  remove(event) {
    this.events.splice(this.events.indexOf(event), 1);
  }

  keep() {
    this.unsaved = true;
    const changed = this.events.filter((event) => event.status !== "unchecked");
    const { subjects, onlyChecked } = this;
    const kept = { changed: changed.map(({ coded, ...own }) => own), subjects, onlyChecked };
    try {
      localStorage.setItem(data.key, JSON.stringify(kept));
    } catch {
      // Leaving the page still asks first.
    }
  }
}

// Joins the parts to the controls and keys.

const corrections = new Corrections();
let face = faces.reduce((best, each) => (each.frames.length > best.frames.length ? each : best), faces[0]);
let events = [], selected, laneUnit = units[0];

const say = (text) => (byId("message").textContent = text);
const player = new Player(showFrame, say);
const list = new EventList(choose);
const timeline = new Timeline(() => ({ face, events, selected }), (event, frame, unit) => {
  laneUnit = unit ?? laneUnit;
  if (event) choose(event);
  else player.seek(frame);
});

function showFrame() {
  const frame = player.shown, row = face?.rowOf(frame) ?? -1;
  player.draw(face);
  timeline.follow(timeOf(frame));
  byId("position").value = `frame ${frame} · ${clockTime(timeOf(frame))}`;
  const angles = row < 0 ? [] : [...face.angles.subarray(3 * row, 3 * row + 3)];
  byId("angles").value =
    angles.map((angle, axis) => `${["pitch", "yaw", "roll"][axis]} ${angle}°`).join(" · ") || "not measured";
  const present = units.map((unit, index) => [unit, row < 0 ? 0 : face.level(row, index)]);
  byId("present").value = present
    .filter(([, level]) => level >= 1)
    .map(([unit, level]) => `${unit}\u00a0${level.toFixed(1)}`)
    .join("   ");
}

function showEvents() {
  const filter = byId("filter").value;
  events = corrections.of(face);
  list.show(events.filter((event) => !filter || event.unit === filter), selected);
  byId("tally").value = `${events.filter((event) => event.status !== "unchecked").length} of ${events.length} checked`;
  byId("subject").value = corrections.subjects[face?.id] ?? "";
  byId("only-checked").checked = corrections.onlyChecked;
  byId("editor").disabled = !selected;
  if (selected) {
    byId("unit").value = selected.unit;
    byId("side").value = selected.side;
    byId("peak").value = Math.round(selected.peak);
  }
  timeline.draw();
}

function choose(event) {
  selected = event;
  player.seek(event.apex);
  showEvents();
}

function chooseNext(step) {
  const at = list.events.indexOf(selected);
  const ahead = list.events.filter((event) => step * (event.apex - player.wanted) >= 0);
  const next = at >= 0 ? list.events[at + step] : ahead.at(step > 0 ? 0 : -1);
  if (next) choose(next);
}

function changed(event) {
  selected = event;
  corrections.keep();
  showEvents();
}

const onSelected = (change) => () => selected && changed(change(selected));
const markFrame = (name) => onSelected((event) => corrections.edit(event, { [name]: player.wanted }));
const setPeak = (peak) => onSelected((event) => corrections.edit(event, { peak }));

const actions = {
  play: () => player.toggle(),
  back: (press) => player.seek(player.wanted - (press.shiftKey ? 10 : 1)),
  forward: (press) => player.seek(player.wanted + (press.shiftKey ? 10 : 1)),
  accept: onSelected((event) => corrections.judge(event, true)),
  reject: onSelected((event) => corrections.judge(event, false)),
  restore: onSelected((event) => corrections.restore(event)),
  onset: markFrame("onset"),
  apex: markFrame("apex"),
  offset: markFrame("offset"),
  add() {
    const frame = player.wanted, span = { onset: frame, apex: frame, offset: frame };
    if (!face || face.rowOf(frame) < 0) return say("The face was not measured in this frame.");
    changed(corrections.add(face, byId("filter").value || laneUnit, span));
  },
  save() {
    const text = toManifest(corrections), link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    link.download = `${data.name}.corrections.csv`;
    link.click();
    corrections.unsaved = false;
  },
  open: () => byId("opened").click(),
};

const changes = {
  face({ value }) {
    face = faces.find(({ id }) => id === Number(value));
    selected = undefined;
    showEvents();
    showFrame();
  },
  subject({ value }) {
    if (face && value.trim()) corrections.subjects[face.id] = value.trim();
    changed(selected);
  },
  unit: ({ value }) => changed(corrections.rename(selected, face, value)),
  side: ({ value }) => changed(corrections.edit(selected, { side: value })),
  peak: ({ value }) => setPeak(Number(value))(),
  filter: showEvents,
  pose: showFrame,
  rate: ({ value }) => (player.film.playbackRate = Number(value)),
  "only-checked"({ checked }) {
    corrections.onlyChecked = checked;
    changed(selected);
  },
  async opened(input) {
    try {
      say(`Opened ${fromManifest(await input.files[0].text(), corrections)} checked events.`);
      changed(undefined);
    } catch (error) {
      say(error.message);
    }
    input.value = "";
  },
};

const keys = {
  " ": actions.play,
  arrowleft: actions.back,
  arrowright: actions.forward,
  arrowup: () => chooseNext(-1),
  arrowdown: () => chooseNext(1),
  home: () => player.seek(firstFrame),
  end: () => player.seek(lastFrame),
  "+": () => timeline.zoom(0.5),
  "=": () => timeline.zoom(0.5),
  "-": () => timeline.zoom(2),
  0: () => timeline.show(0, Infinity),
  c: actions.accept,
  x: actions.reject,
  u: actions.restore,
  n: actions.add,
  "[": actions.onset,
  a: actions.apex,
  "]": actions.offset,
  ...Object.fromEntries([1, 2, 3, 4, 5].map((peak) => [peak, setPeak(peak)])),
};

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const [id, change] of Object.entries(changes)) {
  byId(id).onchange = ({ target }) => {
    target.blur(); // gives the keys back to the page
    change(target);
  };
}
document.onkeydown = (press) => {
  const action = keys[press.key.toLowerCase()], altGraph = press.getModifierState("AltGraph");
  if (!action || press.metaKey || (press.ctrlKey && !altGraph) || press.target.matches("input, select")) return;
  if (press.altKey && press.key.startsWith("Arrow")) return;
  press.preventDefault();
  action(press);
};
onstorage = ({ key }) => {
  if (key !== data.key) return;
  corrections.recall(); // another tab has changed them
  selected = undefined;
  showEvents();
};
onbeforeunload = (leaving) => {
  if (corrections.unsaved) leaving.preventDefault();
};

byId("face").append(...faces.map(({ id }) => new Option(id, id, false, id === face.id)));
for (const id of ["filter", "unit"]) byId(id).append(...units.map((unit) => new Option(unit)));
if (!face) say("No face was found.");
showEvents();
showFrame();

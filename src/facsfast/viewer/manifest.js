// Corrections as a manifest for `facsfast train`, and back again.

const STATUSES = ["confirmed", "corrected", "added", "rejected"];
const OWN_COLUMNS = ["file", "subject", "face", "fps", "onset", "apex", "offset", "event", "side", "status", "fingerprint"];
const areActionUnits = units.every((unit) => /^AU\d+$/.test(unit));

function csvCell(value) {
  const text = String(value ?? "").replace(/^(?=\s*[=+\-@])/, "'"); // never a formula
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The stretches in which a face shows these units, and has no event of theirs.
function quietSpans(face, chosen, events) {
  const busy = new Uint8Array(times.length), spans = [];
  for (const { unit, onset, offset } of events) {
    if (chosen.includes(unit)) busy.fill(1, onset - firstFrame, offset - firstFrame + 1);
  }
  const indices = chosen.map((unit) => units.indexOf(unit));
  face.frames.forEach((frame, row) => {
    if (busy[frame - firstFrame] || indices.some((index) => isNaN(face.level(row, index)))) return;
    if (spans.at(-1)?.offset === frame - 1) spans.at(-1).offset = frame;
    else spans.push({ onset: frame, apex: frame, offset: frame });
  });
  return spans;
}

function toManifest(corrections) {
  const { onlyChecked } = corrections;
  const rows = [[...OWN_COLUMNS, ...(areActionUnits ? units : ["label"])]];
  for (const face of faces) {
    const most = data.maxFaces ? ` of ${data.maxFaces}` : "";
    const which = `${face.id}${most}${data.trackedFrom ? ` from ${data.trackedFrom} s` : ""}`;
    const write = (span, unit, code, own = ["", "", ""]) => {
      const label = code === "" ? "" : code ? unit : "none";
      const codes = areActionUnits ? units.map((each) => (each === unit ? code : "")) : [label];
      const subject = corrections.subjects[face.id];
      rows.push([data.file, subject, which, data.fps, span.onset, span.apex, span.offset, ...own, data.fingerprint, ...codes]);
    };
    const events = corrections.of(face), standing = events.filter((each) => each.status !== "rejected");
    const contradicted = (event) => standing.some((other) =>
      (other.unit === event.unit || !areActionUnits) && other.onset <= event.offset && other.offset >= event.onset);
    for (const event of events) {
      if (onlyChecked && event.status === "unchecked") continue;
      const code = event.status !== "rejected" ? event.peak : contradicted(event) ? "" : 0;
      write(event, event.unit, code, [`${event.unit} ${event.origin}`, event.side, event.status]);
    }
    if (onlyChecked) continue;
    for (const chosen of areActionUnits ? units.map((unit) => [unit]) : [units]) {
      quietSpans(face, chosen, standing).forEach((span) => write(span, chosen[0], 0));
    }
  }
  return rows.map((row) => row.map(csvCell).join(",") + "\n").join("");
}

// A spreadsheet may have saved it with another separator.
function csvRows(text) {
  const separator = /^"?file"?([,;\t])/.exec(text)?.[1];
  if (!separator) throw new Error("This is not a file of corrections.");
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|[\\r\\n]+|$)`, "gy");
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cell)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).replace(/^'(?=\s*[=+\-@])/, ""));
    if (end !== separator) rows.push([]);
  }
  const header = rows.shift();
  return rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index] ?? ""])));
}

// Returns how many changes it held. If any cannot be placed, none is taken.
function fromManifest(text, corrections) {
  const rows = csvRows(text).filter((row) => row.fingerprint === data.fingerprint);
  if (!rows.length) throw new Error("These corrections are not for this video.");
  const subjects = Object.fromEntries(rows.map((row) => [parseInt(row.face), row.subject]));
  const changed = rows.filter((row) => STATUSES.includes(row.status)).map((row) => {
    const [, unit, origin] = /^(\S+) (at \d+|added \w+)$/.exec(row.event) ?? [];
    const [onset, apex, offset] = [row.onset, row.apex, row.offset].map(Number);
    const face = parseInt(row.face), inOrder = [firstFrame, onset, apex, offset, lastFrame];
    const fits = inOrder.every((frame, i) => Number.isInteger(frame) && frame >= (inOrder[i - 1] ?? 0));
    if (!fits || !units.includes(unit) || !faces.some(({ id }) => id === face)) {
      throw new Error(`“${row.event}” does not fit this page's faces, units or frames.`);
    }
    const code = Number((row[unit] ?? "").replace(",", ".")), peak = code ? clamp(code, 1, 5) : undefined;
    const { side, status } = row;
    return { face, unit, side, onset, apex, offset, peak, status, origin };
  });
  corrections.merge(changed, subjects);
  return changed.length;
}

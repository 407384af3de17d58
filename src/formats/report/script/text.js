// How figures, places and names are written.

function time(ns) {
  if (ns === null) return "\u2013";
  if (ns < 999.5) return `${Math.round(ns)} ns`;
  const [unit, size] = ns < 999.5e3 ? ["\u00b5s", 1e3] : ns < 999.5e6 ? ["ms", 1e6] : ["s", 1e9];
  const value = ns / size;
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

function bytes(size) {
  let [value, prefix] = [size, 0];
  for (; value >= 999.5; prefix++) value /= 1000;
  if (!prefix) return `${Math.round(value)} B`;
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${" kMGTPE"[prefix]}B`;
}

const grouped = new Intl.NumberFormat("en-US");
const count = (n) => grouped.format(Math.round(n));
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const amount = ({ unit }, value) => (value === null ? time(null) : { time, count, bytes }[unit](value));
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
const marked = (item, text) => (item.estimated && text !== time(null) ? `~${text}` : text);
const joined = (...parts) => parts.filter(Boolean).join(" \u00b7 ");
const placeOf = (item) => (item.file ? `${item.file.split(/[\\/]/).pop()}:${item.line}` : "");
const fullPlaceOf = (item) => (item.file ? `${item.file}:${item.line}` : "");
const roughPercent = (share) => `${Number((100 * share).toPrecision(2))}%`;

// A moment of the run, with the digits that tell it from a moment `step` later.
function moment(ns, step, largest = ns) {
  const units = [["s", 1e9], ["ms", 1e6], ["\u00b5s", 1e3]];
  const [unit, size] = units.find(([, size]) => largest >= size) ?? ["ns", 1];
  const digits = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(ns / size).toFixed(Math.max(0, digits))} ${unit}`;
}

const LABEL_FONT = "12px system-ui, sans-serif";
const measurer = document.createElement("canvas").getContext("2d");
measurer.font = LABEL_FONT;

// Cuts a label in the middle, since long names often differ only at the end.
function fitted(text, pixels) {
  if (pixels < 18) return "";
  const width = measurer.measureText(text).width;
  if (width <= pixels) return text;
  const characters = [...text];
  for (let kept = Math.floor((characters.length * pixels) / width) - 1; kept >= 2; kept--) {
    const tail = kept < 10 ? 0 : Math.ceil(kept / 2); // a few letters say more in one piece
    const parts = [characters.slice(0, kept - tail), characters.slice(characters.length - tail)];
    const cut = parts.map((part) => part.join("")).join("\u2026");
    if (measurer.measureText(cut).width <= pixels) return cut;
  }
  return "";
}

function colour(name) {
  let hash = 0;
  for (const character of name) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1) >>> 0;
  return `hsl(${8 + ((hash >>> 8) % 44)} 88% ${68 + ((hash >>> 20) % 10)}%)`;
}

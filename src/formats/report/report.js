// Draws the report from the JSON in the page. Users' text goes only into textContent and
// attributes, never into markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const FRAME_HEIGHT = 22;
const PAGE_OF_ROWS = 200;

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function time(ns) {
  if (ns === null) return "\u2013";
  if (ns < 999.5) return `${Math.round(ns)} ns`;
  const [unit, size] = ns < 999.5e3 ? ["\u00b5s", 1e3] : ns < 999.5e6 ? ["ms", 1e6] : ["s", 1e9];
  const value = ns / size;
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

const count = (n) => Math.round(n).toLocaleString("en-US");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
const marked = (item, text) => (item.estimated && text !== time(null) ? `~${text}` : text);
const placeOf = (item) => (item.file ? `${item.file.split("/").pop()}:${item.line}` : "");
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

// The call tree, under one root. A child can outlast its parent, so a frame's width is the larger
// of its own time and its children's widths.
const root = { name: "all", children: [], total_ns: 0, up: null };
for (const node of data.tree) {
  node.children = [];
  node.up = node.parent === null ? root : data.tree[node.parent];
  node.up.children.push(node);
}
root.total_ns = sum(root.children, (node) => node.total_ns);
for (const node of [root, ...data.tree].reverse()) {
  node.width = Math.max(node.total_ns, sum(node.children, (child) => child.width));
}

const state = {
  zoom: root,
  query: "",
  sortKey: "total_ns",
  ascending: false,
  chosen: data.rows[0],
  shownRows: PAGE_OF_ROWS,
};
const matches = (item) => item !== root && item.name.toLowerCase().includes(state.query);

// ---- Heading

function drawHeading() {
  if (data.title) byId("title").textContent = document.title = `${data.title} \u00b7 recfn report`;
  const facts = [`${counted(sum(data.rows, (row) => row.samples), "scope")} measured`];
  if (data.duration_ns) facts[0] += ` in ${time(data.duration_ns)}`;
  if (data.overhead_ns) facts.push(`estimated overhead ${time(data.overhead_ns)}`);
  if (data.clock) facts.push(`timed by the ${data.clock}`);
  byId("facts").textContent = facts.join(" \u00b7 ");

  const notices = [...data.notices];
  const note = (n, noun, what) => n > 0 && notices.push(`${counted(n, noun)} ${what}`);
  if (data.rows.some((row) => row.estimated)) notices.push("~ marks an estimate from sampled calls");
  if (data.distortion) notices.push(data.distortion);
  note(data.dropped_from_tree, "call", "found no room in the call tree");
  note(data.row_count - data.rows.length, "smaller row", "left out of this report");
  note(data.node_count - data.tree.length, "smaller frame", "left out of this report");
  for (const notice of notices) byId("notices").append(element("li", "", notice));
}

// ---- Flame graph

function colour(name) {
  let hash = 0;
  for (const character of name) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1) >>> 0;
  return `hsl(${8 + ((hash >>> 8) % 44)} 88% ${68 + ((hash >>> 20) % 10)}%)`;
}

function describeNode(node) {
  if (node === root) return `all: ${time(root.total_ns)}`;
  const name = [node.name, node.thread, node.inputs, placeOf(node)].filter(Boolean).join(" \u00b7 ");
  const total = `${marked(node, time(node.total_ns))} (${percent(node.total_ns, root.total_ns)})`;
  const self = marked(node, time(node.self_ns));
  return `${name}: ${total}, self ${self}, ${marked(node, counted(node.calls, "call"))}`;
}

function frame(node, level, left, width) {
  const wideEnough = width * document.body.clientWidth > 28;
  const button = element("button", "frame", wideEnough ? node.name : "");
  button.title = describeNode(node);
  button.tabIndex = wideEnough ? 0 : -1;
  if (state.query) button.classList.add(matches(node) ? "match" : "unmatched");
  Object.assign(button.style, {
    top: `${level * FRAME_HEIGHT}px`,
    left: `${100 * left}%`,
    width: `${100 * width}%`,
    background: node === root ? "#c6ccd6" : colour(node.name),
  });
  button.onmouseenter = button.onfocus = () => (byId("hover").textContent = button.title);
  button.onclick = () => zoomTo(node);
  return button;
}

function drawFlame() {
  const flame = byId("flame");
  byId("reset").hidden = state.zoom === root;
  if (!data.tree.length) {
    flame.replaceChildren(element("p", "quiet", "No call tree is known for this run."));
    return;
  }

  const frames = document.createDocumentFragment();
  const ancestors = [];
  for (let node = state.zoom.up; node; node = node.up) ancestors.push(node);
  ancestors.reverse().forEach((node, level) => {
    frames.appendChild(frame(node, level, 0, 1)).classList.add("ancestor");
  });

  let levels = 0;
  const narrowest = 1 / 2000; // about a pixel; zooming in shows the rest
  const pending = [[state.zoom, ancestors.length, 0, 1]];
  while (pending.length) {
    const [node, level, left, width] = pending.pop();
    frames.append(frame(node, level, left, width));
    levels = Math.max(levels, level + 1);
    let at = left;
    for (const child of node.children) {
      const share = child.width / state.zoom.width;
      if (share >= narrowest) pending.push([child, level + 1, at, share]);
      at += share;
    }
  }
  flame.replaceChildren(frames);
  flame.style.height = `${levels * FRAME_HEIGHT}px`;
}

function zoomTo(node) {
  state.zoom = node;
  const sameGroup = (row) =>
    ["name", "thread", "inputs", "file", "line"].every((key) => row[key] === node[key]);
  state.chosen = data.rows.find((row) => !row.async && sameGroup(row)) ?? state.chosen;
  drawFlame();
  drawLatency();
  drawRows();
}

// The time under matching frames, counting a match inside another match once.
function matchedTime() {
  let total = 0;
  for (const node of data.tree) {
    node.covered = node.up.covered || matches(node);
    if (node.covered && !node.up.covered) total += node.total_ns;
  }
  return total;
}

// ---- Histograms, on a logarithmic time axis

// The data has sixteen bins for each power of two, and whole nanoseconds below 16.
const binEnd = (start) => start + Math.max(1, 2 ** (Math.floor(Math.log2(start || 1)) - 4));

function axisOf(row) {
  const low = Math.log(Math.max(row.min_ns, 1) / 1.15);
  const high = Math.max(Math.log(binEnd(row.max_ns) * 1.1), low + 0.1);
  return {
    place: (ns) => Math.min(1, Math.max(0, (Math.log(Math.max(ns, 1)) - low) / (high - low))),
    timeAt: (place) => Math.exp(low + place * (high - low)),
  };
}

// Shares each bin out among the bars that it overlaps, so that no bar stands out by chance.
function barCounts(row, axis, size) {
  const counts = new Array(size).fill(0);
  for (const [start, calls] of row.histogram) {
    const from = axis.place(Math.max(start, row.min_ns)) * size;
    const to = Math.max(axis.place(Math.min(binEnd(start), row.max_ns + 1)) * size, from + 1e-6);
    for (let bar = Math.floor(from); bar < Math.min(to, size); bar++) {
      counts[bar] += (calls * (Math.min(to, bar + 1) - Math.max(from, bar))) / (to - from);
    }
  }
  return counts;
}

function bars(row, size) {
  const axis = axisOf(row);
  const counts = barCounts(row, axis, size);
  const most = Math.max(...counts);
  const box = element("div", "bars");
  counts.forEach((calls, i) => {
    const bar = box.appendChild(element("i"));
    if (!calls) return;
    bar.style.height = `max(2px, ${(100 * calls) / most}%)`; // one slow call must still show
    const range = [i, i + 1].map((edge) => time(axis.timeAt(edge / size))).join(" to ");
    bar.title = `${range}: about ${counted(Math.max(1, Math.round(calls)), "call")}`;
  });
  return box;
}

// Round times along the axis: the roundest first, then whichever still have room.
function ticks(axis, pixels) {
  const chosen = [];
  const hasRoom = (ns) => chosen.every((t) => Math.abs(axis.place(t) - axis.place(ns)) * pixels > 70);
  for (const digits of [10, 50, 20, 30, 70, 15, 40, 60, 80, 90, 12, 25]) {
    for (let ns = digits / 10; ns < axis.timeAt(1); ns *= 10) {
      if (Number.isInteger(ns) && ns >= axis.timeAt(0) && hasRoom(ns)) chosen.push(ns);
    }
    if (chosen.length >= 5 && [10, 20].includes(digits)) break;
  }
  return chosen;
}

function drawLatency() {
  const row = state.chosen;
  byId("latency").hidden = !row;
  if (!row) return;
  const figure = (name) => `${name} ${marked(row, time(row[`${name}_ns`]))}`;
  const facts = [marked(row, counted(row.calls, "call")), ...["min", "p50", "p99", "max"].map(figure)];
  if (row.file) facts.push(`${row.file}:${row.line}`);
  byId("selected").textContent = row.name;
  byId("latency-facts").textContent = facts.join(" \u00b7 ");

  const axis = axisOf(row);
  const chart = byId("histogram");
  const label = (className, text, place) => {
    chart.appendChild(element("span", className, text)).style.left = `${100 * place}%`;
  };
  chart.setAttribute("aria-label", `Histogram: ${facts.join(", ")}`);
  chart.replaceChildren(bars(row, 80));
  for (const ns of ticks(axis, chart.clientWidth)) label("tick", time(ns), axis.place(ns));
  const [median, tail] = [axis.place(row.p50_ns), axis.place(row.p99_ns)];
  label("mark", "p50", median);
  if ((tail - median) * chart.clientWidth > 32) label("mark", "p99", tail);
}

// ---- Table

const allSelf = sum(data.rows, (row) => row.self_ns ?? 0);
for (const row of data.rows) Object.assign(row, { self_share: row.self_ns, place: placeOf(row) });

const labelColumn = (title, key) => ({ title, key, label: true, text: (row) => row[key] });
const figureColumn = (title, key, format) => ({
  title,
  key,
  text: (row) => marked(row, row[key] === null ? time(null) : format(row[key])),
});
const timeColumn = (title) => figureColumn(title, `${title.toLowerCase()}_ns`, time);
const columns = [
  labelColumn("Name", "name"),
  ...[labelColumn("Thread", "thread"), labelColumn("Inputs", "inputs")].filter(({ key }) =>
    data.rows.some((row) => row[key]),
  ),
  figureColumn("Calls", "calls", count),
  timeColumn("Total"),
  timeColumn("Self"),
  figureColumn("Self %", "self_share", (self) => percent(self, allSelf)),
  ...["Mean", "Min", "p50", "p90", "p99", "Max"].map(timeColumn),
  ...(data.rows.some((row) => row.place) ? [labelColumn("Location", "place")] : []),
];

function drawColumns() {
  for (const column of columns) {
    column.cell = byId("columns").appendChild(element("th", column.label ? "label" : ""));
    column.cell.append(element("button", "", column.title));
    column.cell.onclick = () => {
      state.ascending = state.sortKey === column.key ? !state.ascending : Boolean(column.label);
      state.sortKey = column.key;
      drawRows();
    };
  }
  byId("columns").append(element("th", "", "Latency"));
}

function tableRow(row) {
  const line = element("tr", row === state.chosen ? "chosen" : "");
  for (const column of columns) {
    const cell = line.appendChild(element("td", column.label ? "label" : ""));
    cell.append(element("span", "", column.text(row)));
    if (column.label) cell.title = column.text(row);
  }
  const tags = [
    row.category !== "default" && row.category,
    row.async && "async",
    row.unfinished && `${count(row.unfinished)} unfinished`,
    row.overflow && "names that found no room",
    row.muted && "muted: rough figures",
    row.estimated && !row.muted && `${Number((100 * row.sampling_rate).toPrecision(3))}% sampled`,
    row.estimated && !row.muted && `\u00b1${Number((100 * row.error).toPrecision(2))}%`,
    row.distorted && "distorted",
  ];
  for (const tag of tags.filter(Boolean)) line.firstChild.append(element("span", "tag", tag));
  line.appendChild(element("td")).append(bars(row, 24));

  line.tabIndex = 0;
  line.onclick = () => {
    state.chosen = row;
    for (const other of byId("rows").children) other.classList.toggle("chosen", other === line);
    drawLatency();
    byId("latency").scrollIntoView({ block: "nearest" });
  };
  line.onkeydown = (event) => event.key === "Enter" && line.click();
  return line;
}

function drawRows() {
  const value = (row) => row[state.sortKey] ?? -1;
  const sign = state.ascending ? 1 : -1;
  const rows = data.rows.filter(matches);
  rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  byId("rows").replaceChildren(...rows.slice(0, state.shownRows).map(tableRow));

  for (const { key, cell } of columns) {
    if (key !== state.sortKey) cell.removeAttribute("aria-sort");
    else cell.setAttribute("aria-sort", state.ascending ? "ascending" : "descending");
  }
  byId("more").hidden = rows.length <= state.shownRows;
  byId("more").textContent = `Show more (${count(rows.length - state.shownRows)} left)`;
  byId("empty").hidden = rows.length > 0;
  byId("empty").textContent = state.query ? "No scope matches." : "No scopes were recorded.";
}

// ---- Input

function search(text) {
  state.query = text.toLowerCase();
  state.shownRows = PAGE_OF_ROWS;
  const known = state.query && data.tree.length;
  byId("matched").textContent = known ? `${percent(matchedTime(), root.total_ns)} of the time` : "";
  drawFlame();
  drawRows();
}

function resetHover() {
  byId("hover").textContent = data.tree.length ? "Click a frame to zoom in" : "";
}

byId("search").oninput = (event) => search(event.target.value);
byId("reset").onclick = () => zoomTo(root);
byId("flame").onmouseleave = resetHover;
byId("more").onclick = () => {
  state.shownRows *= 2;
  drawRows();
};
document.onkeydown = (event) => {
  if (event.key === "Escape") {
    if (state.query) search((byId("search").value = ""));
    else zoomTo(root);
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};

drawHeading();
drawColumns();
drawFlame();
drawLatency();
drawRows();
resetHover();

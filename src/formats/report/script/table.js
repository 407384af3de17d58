// The table of all rows. Only those in view have elements, so its length costs nothing.

const ROW_HEIGHT = 28;

const table = {
  sortKey: "total_ns",
  ascending: false,
  rows: [],
  visible: new VisibleItems(byId("rows"), tableRow),
};

const allSelf = sum(data.rows, (row) => row.self_ns ?? 0);
for (const row of data.rows) Object.assign(row, { self_share: row.self_ns, place: placeOf(row) });

const labelColumn = (title, key) => ({
  title,
  key,
  label: true,
  width: 170,
  text: (row) => row[key],
});
const figureColumn = (title, key, format, width = 78) => ({
  title,
  key,
  width,
  text: (row) => marked(row, row[key] === null ? time(null) : format(row[key])),
});
const timeColumn = (title) => figureColumn(title, `${title.toLowerCase()}_ns`, time);
function measureColumns(measure) {
  const column = (title, key) => figureColumn(title, key, (value) => amount(measure, value), 96);
  const self = measure.selfTitle ? [column(measure.selfTitle, measure.selfKey)] : [];
  return [column(measure.title, measure.key), ...self];
}
const isUsed = ({ key }) => data.rows.some((row) => row[key]);
const mostCalls = data.rows.reduce((most, row) => Math.max(most, row.calls), 0);
const columns = [
  labelColumn("Name", "name"),
  ...[labelColumn("Thread", "thread"), labelColumn("Inputs", "inputs")].filter(isUsed),
  figureColumn("Calls", "calls", count, Math.max(66, 26 + 8.5 * count(mostCalls).length)),
  timeColumn("Total"),
  timeColumn("Self"),
  figureColumn("Self %", "self_share", (self) => percent(self, allSelf)),
  ...data.measures.flatMap(measureColumns),
  ...["Mean", "Min", "p50", "p90", "p99", "Max"].map(timeColumn),
  ...[labelColumn("Location", "place")].filter(isUsed),
];

function tagsOf(row) {
  const sampled = row.estimated && !row.muted;
  return [
    row.category !== "default" && row.category,
    row.async && "async",
    row.unfinished && `${count(row.unfinished)} unfinished`,
    row.overflow && "names that did not fit",
    row.muted && "muted: rough figures",
    sampled && `${roughPercent(Math.min(1, row.samples / row.calls || 0))} sampled`,
    sampled && `\u00b1${roughPercent(row.error)}`,
    row.distorted && "distorted",
  ].filter(Boolean);
}

function drawColumns() {
  for (const column of columns) {
    const button = element("button", "", column.title);
    column.cell = byId("columns").appendChild(element("th", column.label ? "label" : "", button));
    column.cell.style.width = `${column.width}px`;
    column.cell.onclick = () => {
      table.ascending = table.sortKey === column.key ? !table.ascending : Boolean(column.label);
      table.sortKey = column.key;
      drawRows();
    };
  }
  byId("columns").appendChild(element("th", "", "Latency")).style.width = "108px";
  // Rows come and go, so the names' column is sized once, for the longest name with its tags.
  const needed = (row) => 8 * row.name.length + sum(tagsOf(row), (tag) => 7 * tag.length + 20);
  const widest = data.rows.reduce((most, row) => Math.max(most, needed(row)), 100);
  columns[0].cell.style.width = `min(${Math.min(widest + 12, 440)}px, 50vw)`;
}

function tableRow(row) {
  const line = element("tr", row === state.chosen ? "chosen" : "");
  for (const { label, text } of columns) {
    const content = label ? element("div", "", clipped(text(row))) : text(row);
    line.append(element("td", label ? "label" : "", content));
  }
  const name = line.firstChild.firstChild;
  name.firstChild.style.minWidth = `${Math.min(row.name.length, 10) * 0.7}ch`;
  name.append(...tagsOf(row).map((tag) => element("span", "tag", tag)));
  line.append(element("td", "", bars(row, 24)));

  line.tabIndex = 0;
  line.onclick = () => choose(row);
  line.onkeydown = (event) => {
    const step = { Enter: 0, ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = table.rows[table.rows.indexOf(row) + step];
    if (!next) return;
    event.preventDefault();
    choose(next);
    table.visible.elements.get(next).focus({ preventScroll: true });
  };
  return line;
}

function showRows() {
  const { rows } = table;
  const size = Math.ceil(innerHeight / 2 / ROW_HEIGHT) + 10;
  const scrolled = Math.floor(byId("table-window").scrollTop / ROW_HEIGHT);
  const first = Math.max(0, Math.min(scrolled - 5, rows.length - size));
  const shown = rows.slice(first, first + size);
  const rowsBelow = rows.length - first - shown.length;
  byId("rows").style.setProperty("--above", `${first * ROW_HEIGHT}px`);
  byId("rows").style.setProperty("--below", `${rowsBelow * ROW_HEIGHT}px`);
  table.visible.show(shown);
}

function drawRows() {
  const value = (row) => row[table.sortKey] ?? -1;
  const sign = table.ascending ? 1 : -1;
  table.rows = data.rows.filter(matches);
  table.rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  byId("table-window").scrollTop = 0;
  table.visible.clear();
  showRows();

  for (const { key, cell } of columns) {
    if (key !== table.sortKey) cell.removeAttribute("aria-sort");
    else cell.setAttribute("aria-sort", table.ascending ? "ascending" : "descending");
  }
  byId("empty").hidden = table.rows.length > 0;
  byId("empty").textContent = state.query ? "No scope matches." : "No scopes were recorded.";
}

function markChosenRow() {
  const index = table.rows.indexOf(state.chosen);
  // The band has room for the header, which covers the top of the window.
  if (index >= 0) scrollToBand(byId("table-window"), index * ROW_HEIGHT, 2 * ROW_HEIGHT);
  showRows();
  for (const [row, line] of table.visible.elements) {
    line.classList.toggle("chosen", row === state.chosen);
  }
}

byId("table-window").onscroll = showRows;

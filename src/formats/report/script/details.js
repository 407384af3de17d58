// Who, where and when for the chosen row: its source, callers, callees and slowest calls.

const FIRST_LINKS = 8;
const MORE_LINKS = 200;
const MOST_PLACES = 6;

const remark = (text) => element("p", "quiet", text);

// Guards that were given the same name share a row, and the trace knows the place of each call.
function placesOf(row) {
  const sites = new Set(row.keptCalls?.map((call) => call.site));
  return [...new Set([row, ...sites].map(fullPlaceOf))].filter(Boolean);
}

function linkEntry(link) {
  const { other } = link;
  const name = other.up ? joined(other.name, other.inputs) : "(top level)";
  const calls = counted(link.calls, link.task ? "task" : "call");
  const figures = joined(marked(link, calls), marked(link, time(link.total_ns)));
  const entry = element("button", "entry", clipped(name), element("span", "quiet", figures));
  entry.disabled = !other.row;
  entry.onclick = () => {
    choose(other.row);
    byId("selected").focus({ preventScroll: true });
  };
  return entry;
}

function drawLinks(id, links, ifNone, shown = FIRST_LINKS) {
  const list = byId(id);
  list.replaceChildren(...links.slice(0, shown).map(linkEntry));
  if (!links.length) list.append(remark(ifNone));
  if (links.length <= shown) return;
  const more = element("button", "entry quiet", `${count(links.length - shown)} more`);
  list.append(more);
  more.onclick = () => {
    drawLinks(id, links, ifNone, shown + MORE_LINKS);
    list.children[shown].focus();
  };
}

function drawCallersAndCallees(row) {
  const { callers, callees } = linksOf(row);
  let unknown = "Unknown: this scope is not in the call tree.";
  if (row.async) unknown = "An async scope has no callers or callees.";
  else if (row.estimated) unknown = "Unknown: its calls were sampled one by one.";
  drawLinks("callers", callers, unknown);
  drawLinks("callees", callees, callers.length ? "None in the call tree." : unknown);
  const placed = sum(callers, (link) => link.calls);
  if (callers.length && !row.estimated && placed < row.calls) {
    const missing = counted(row.calls - placed, "call");
    byId("callers").append(remark(`Unknown for ${missing} left out of the call tree.`));
  }
}

function callEntry(call, showPlace) {
  const figures = [element("b", "", time(call.duration)), element("span", "", startOf(call))];
  const entry = element("button", "entry", ...figures, clipped(call.thread));
  const values = joined(valuesOf(call), showPlace && placeOf(call.site));
  if (values) entry.append(element("span", "values", values));
  entry.title = "Show in the timeline";
  entry.onclick = () => showCall(call);
  return entry;
}

function drawSlowest(row, showPlaces) {
  if (!tracks) {
    const why = "A report made from a summary has no single calls and no timeline.";
    byId("slowest").replaceChildren(remark(why));
    return;
  }
  byId("slowest").replaceChildren(...slowestCalls(row).map((call) => callEntry(call, showPlaces)));
  if (row.estimated) byId("slowest").append(remark("Of the calls that were measured."));
}

function drawDetails() {
  const row = state.chosen;
  byId("details").hidden = !row;
  if (!row) return;
  byId("selected").textContent = joined(row.name, row.thread, row.inputs);

  const places = placesOf(row);
  const source = [
    row.function !== row.name && row.function,
    ...places.slice(0, MOST_PLACES),
    places.length > MOST_PLACES && `and ${counted(places.length - MOST_PLACES, "other place")}`,
  ];
  byId("source").textContent = source.filter(Boolean).join("\n");

  const figure = (name) => `${name} ${marked(row, time(row[`${name}_ns`]))}`;
  const figures = ["min", "p50", "p99", "max"].map(figure);
  const facts = [marked(row, counted(row.calls, "call")), ...figures];
  const unbroken = facts.map((fact) => fact.replaceAll(" ", "\u00a0"));
  byId("latency-facts").textContent = joined(...unbroken, ...tagsOf(row));
  drawCallersAndCallees(row);
  drawSlowest(row, places.length > 1);
  drawHistogram(row);
}

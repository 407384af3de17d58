// The data in the page, and the state that the views share.

const data = JSON.parse(byId("data").textContent);

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Calls and tasks refer to a row by its number, or by its name if the report left the row out.
const rowAt = (reference) => (typeof reference === "number" ? data.rows[reference] : undefined);
const nameAt = (reference) => rowAt(reference)?.name ?? reference;

const WALL_TIME = { key: "total_ns", selfKey: "self_ns", title: "Wall time", unit: "time" };

const state = {
  // What gives a frame its width: wall time, or one of data.measures.
  measure: WALL_TIME,
  // The call tree that the flame graph and the lists of callers show.
  tree: null,
  query: "",
  // The row that the details describe, and the call that the timeline outlines.
  chosen: data.rows[0],
  call: undefined,
};

const matches = (item) => (item.lowerName ??= item.name.toLowerCase()).includes(state.query);

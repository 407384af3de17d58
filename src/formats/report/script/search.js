// Finds what the query matches in the call tree, and says how much time that is.

// Gives each node the first match at or below it, and returns the time under matching frames. A
// match inside another match counts once, unless it is in a task, whose time is its own.
function markMatches({ root, nodes }) {
  let total = 0;
  for (const node of nodes) {
    node.isMatch = Boolean(state.query) && matches(node);
    node.firstMatch = null;
    const inherited = node.up.covered && !node.task;
    node.covered = inherited || node.isMatch;
    if (node.covered && !inherited) total += node.amount;
  }
  root.firstMatch = null;
  for (const node of [...nodes].reverse()) {
    if (node.isMatch) node.firstMatch = node;
    if (node.firstMatch) node.up.firstMatch = node.firstMatch;
  }
  return total;
}

// Async and throttled scopes have rows but no frames, so their time is given apart.
function drawMatches() {
  const { root, nodes } = state.tree;
  const inFrames = markMatches(state.tree);
  const rows = state.query ? data.rows.filter(matches) : [];
  const framed = new Set(nodes.map((node) => node.row));
  const timeOf = (some, where) => {
    const all = { estimated: some.some((row) => row.estimated) };
    return some.length && `${marked(all, time(sum(some, (row) => row.total_ns)))} ${where}`;
  };
  const whole = state.measure === WALL_TIME ? "the time" : state.measure.title;
  byId("matched").textContent = joined(
    root.firstMatch && `${percent(inFrames, root.whole)} of ${whole}`,
    timeOf(rows.filter((row) => row.async), "in async scopes"),
    timeOf(rows.filter((row) => !row.async && !framed.has(row)), "in scopes that have no frame"),
    state.query && !rows.length && !root.firstMatch && "No scope matches",
  );
}

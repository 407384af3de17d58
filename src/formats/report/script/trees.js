// The call trees, and who calls whom in them. Nothing here recurses, as a tree can be very deep.

// Links nodes that are listed depth first, under one root.
function linkTree(nodes, nodeCount) {
  const root = { name: "all", children: [], up: null, level: 0 };
  for (const node of nodes) {
    node.children = [];
    node.up = node.parent === null ? root : nodes[node.parent];
    node.level = node.up.level + 1;
    node.up.children.push(node);
  }
  return { root, nodes, leftOut: nodeCount - nodes.length };
}

// A child can outlast its parent, so a frame is at least as wide as its children. Tasks ran
// elsewhere, so their time is added to every frame above them.
function weighTree({ root, nodes }, { key }) {
  for (const node of [root, ...nodes].reverse()) {
    const nested = node.children.filter((child) => !child.task);
    node.amount = node === root ? sum(nested, (child) => child.amount) : (node[key] ?? 0);
    node.inTasks = sum(node.children, (child) => (child.task ? child.whole : child.inTasks));
    node.whole = node.amount + node.inTasks;
    node.width = Math.max(node.whole, sum(node.children, (child) => child.width));
  }
}

function treeByThread() {
  const key = (item) => JSON.stringify([item.name, item.thread, item.inputs, item.file, item.line]);
  const rows = new Map(data.rows.filter((row) => !row.async).map((row) => [key(row), row]));
  for (const node of data.tree) node.row = rows.get(key(node));
  return linkTree(data.tree, data.node_count);
}

function treeBySubmitter({ nodes, node_count }) {
  const expand = ([reference, parent, calls, total_ns, self_ns, estimated, task]) => {
    const row = rowAt(reference);
    const place = { name: nameAt(reference), file: row?.file, line: row?.line };
    return { ...place, row, parent, calls, total_ns, self_ns, estimated, task };
  };
  return linkTree(nodes.map(expand), node_count);
}

const threadTree = treeByThread();
const taskTree = data.task_tree && treeBySubmitter(data.task_tree);
state.tree = threadTree;

// The scopes that call a row and those that it calls, each with the calls and time of that link.
// Under recursion, a link inside the same link adds its calls but not its time.
function linksOf(row) {
  const [callers, callees] = [new Map(), new Map()];
  const add = (links, other, node) => {
    const key = other.row ?? (other.up ? other.name : other);
    if (!links.has(key)) links.set(key, { other, calls: 0, total_ns: 0, level: Infinity });
    const link = links.get(key);
    link.calls += node.calls;
    link.estimated ||= node.estimated;
    link.task ||= node.task;
    const isNested = path[link.level] === link.outermost && link.level < node.level;
    if (isNested && !node.task) return;
    link.total_ns += node.total_ns;
    if (!isNested) Object.assign(link, { outermost: node, level: node.level });
  };
  const path = [];
  for (const node of state.tree.nodes) {
    path[node.level] = node;
    if (node.row === row) add(callers, node.up, node);
    if (node.up.row === row) add(callees, node, node);
  }
  const ranked = (links) => [...links.values()].sort((a, b) => b.total_ns - a.total_ns);
  return { callers: ranked(callers), callees: ranked(callees) };
}

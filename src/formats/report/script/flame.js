// The flame graph. Only the levels in view have elements, and neighbours that are too narrow to
// draw share one striped box.

const FRAME_HEIGHT = 22;
const NARROWEST_FRAME = 3;

const flame = {
  zoom: null,
  // The node that the keyboard is on. It gets a frame however narrow it is.
  cursor: null,
  pixels: 0,
  boxes: [],
  visible: new VisibleItems(byId("flame"), (box) => (box.nodes ? narrowFrames(box) : frame(box))),
};

const frameAmount = (value) => amount(state.measure, value);

function describeNode(node) {
  const { root } = state.tree;
  if (node === root) return ["all", frameAmount(root.whole)];
  const figures = [
    `${marked(node, frameAmount(node.amount))} (${percent(node.amount, root.whole)})`,
    node.inTasks && `plus ${time(node.inTasks)} in tasks`,
    `self ${marked(node, frameAmount(node[state.measure.selfKey] ?? null))}`,
    marked(node, counted(node.calls, node.task ? "task" : "call")),
  ];
  return [joined(node.name, node.thread, node.inputs, placeOf(node)), joined(...figures)];
}

function resetHover() {
  const keys = "Arrow keys move between frames, and Enter zooms.";
  if (!state.tree.nodes.length) byId("hover").hidden = true;
  else if (flame.zoom.up) setCaption("hover", ...describeNode(flame.zoom));
  else setCaption("hover", "Click a frame to zoom in.", keys);
}

function placeBox(made, { level, left, width }) {
  const style = { top: `${level * FRAME_HEIGHT}px`, left: `min(${100 * left}%, 100% - 4px)` };
  Object.assign(made.style, style, { width: `${100 * width}%` });
  return made;
}

function frame(box) {
  const { node } = box;
  const label = fitted(node.task ? `\u21aa ${node.name}` : node.name, box.width * flame.pixels - 8);
  const button = element("button", "frame", label);
  button.title = describeNode(node).join(": ");
  button.tabIndex = label ? 0 : -1;
  if (state.query) button.classList.add(node.isMatch ? "match" : "unmatched");
  if (node.level < flame.zoom.level) button.classList.add("ancestor");
  button.style.setProperty("--fill", node.up ? colour(node.name) : "#c6ccd6");
  button.onmouseenter = button.onfocus = () => setCaption("hover", ...describeNode(node));
  button.onclick = () => zoomTo(node, true);
  button.onkeydown = (event) => moveCursor(event, node);
  return placeBox(button, box);
}

function narrowFrames(box) {
  const match = box.nodes.find((node) => node.firstMatch)?.firstMatch;
  const strip = element("div", match ? "narrow match" : "narrow");
  const target = match ?? box.nodes[0];
  const total = sum(box.nodes, (node) => node.whole);
  const what = `${counted(box.nodes.length, "narrow frame")}: ${frameAmount(total)}`;
  strip.onmouseenter = () => setCaption("hover", `Click to zoom to ${target.name}`, what);
  strip.onclick = () => zoomTo(target, true);
  return placeBox(strip, box);
}

// Depth first and from left to right, which is the order that Tab takes.
function layOutFlame() {
  const boxes = [];
  for (let node = flame.zoom.up; node; node = node.up) {
    boxes.push({ node, level: node.level, left: 0, width: 1 });
  }
  boxes.reverse();
  const toCursor = new Set();
  for (let node = flame.cursor; node; node = node.up) toCursor.add(node);

  const pending = [{ node: flame.zoom, level: flame.zoom.level, left: 0, width: 1 }];
  while (pending.length) {
    const box = pending.pop();
    boxes.push(box);
    const below = [];
    let left = box.left;
    for (const node of box.node?.children ?? []) {
      const width = node.width / (flame.zoom.width || 1);
      const last = below.at(-1);
      if (width * flame.pixels >= NARROWEST_FRAME || toCursor.has(node)) {
        below.push({ node, level: node.level, left, width });
      } else if (last?.nodes) {
        last.nodes.push(node);
        last.width += width;
      } else {
        below.push({ nodes: [node], level: node.level, left, width });
      }
      left += width;
    }
    while (below.length) pending.push(below.pop());
  }
  return boxes;
}

function showFrames() {
  if (!flame.boxes.length) return;
  const first = byId("flame-window").scrollTop / FRAME_HEIGHT - 5;
  const last = first + innerHeight / FRAME_HEIGHT;
  flame.visible.show(flame.boxes.filter((box) => box.level >= first && box.level <= last));
}

function drawFlame() {
  byId("reset").disabled = !flame.zoom.up;
  if (!state.tree.nodes.length) {
    byId("flame").replaceChildren(element("p", "quiet", "No call tree is known for this run."));
    return;
  }
  flame.pixels = byId("flame").clientWidth;
  flame.boxes = layOutFlame();
  const levels = 1 + flame.boxes.reduce((deepest, box) => Math.max(deepest, box.level), 0);
  byId("flame").style.height = `${levels * FRAME_HEIGHT}px`;
  flame.visible.clear();
  showFrames();
}

function scrollToLevel(level, levelsBelow = 0) {
  scrollToBand(byId("flame-window"), level * FRAME_HEIGHT, (1 + levelsBelow) * FRAME_HEIGHT);
  showFrames();
}

function focusFrame(node) {
  flame.cursor = node;
  const boxOf = () => flame.boxes.find((box) => box.node === node);
  if (!boxOf()) drawFlame();
  scrollToLevel(node.level);
  flame.visible.elements.get(boxOf()).focus({ preventScroll: true });
}

function zoomTo(node, takeFocus = byId("flame").contains(document.activeElement)) {
  Object.assign(flame, { zoom: node, cursor: null });
  drawFlame();
  scrollToLevel(node.level, 8);
  if (takeFocus) focusFrame(node);
  resetHover();
  if (node.row) choose(node.row);
}

function moveCursor(event, node) {
  const siblings = node.up?.children ?? [];
  const at = siblings.indexOf(node);
  const moves = {
    ArrowUp: node.up,
    ArrowDown: node.children[0],
    ArrowLeft: siblings[at - 1],
    ArrowRight: siblings[at + 1],
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  const target = moves[event.key];
  if (!target) return;
  // Down to the zoomed frame, each level shows one node. The zoom follows a move to any other.
  let shown = flame.zoom;
  while (shown.level > target.level) shown = shown.up;
  if (target.level > flame.zoom.level || shown === target) focusFrame(target);
  else zoomTo(target, true);
}

// Zooms out if the matches are all elsewhere, and scrolls to the highest.
function drawMatchingFrames() {
  if (state.tree.root.firstMatch && !flame.zoom.firstMatch) flame.zoom = state.tree.root;
  drawFlame();
  resetHover();
  const holdsMatch = (box) => box.node?.isMatch || box.nodes?.some((node) => node.firstMatch);
  const levels = flame.boxes.filter(holdsMatch).map((box) => box.level);
  if (levels.length) scrollToLevel(levels.reduce((a, b) => Math.min(a, b)));
}

byId("flame-window").onscroll = showFrames;
byId("flame").onmouseleave = resetHover;
byId("reset").onclick = () => zoomTo(state.tree.root, true);

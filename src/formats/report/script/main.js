// The actions that change several views, and the first drawing.

function choose(row) {
  if (row === state.chosen) return;
  state.chosen = row;
  markChosenRow();
  drawDetails();
}

function search(text) {
  state.query = text.trim().toLowerCase();
  drawMatches();
  drawMatchingFrames();
  drawRows();
  drawTimeline();
}

function showTree() {
  state.measure = data.measures[byId("measure").selectedIndex - 1] ?? WALL_TIME;
  // The tree of tasks has only wall time.
  byId("tasks").disabled = state.measure !== WALL_TIME;
  const showsTasks = taskTree && byId("tasks").checked && !byId("tasks").disabled;
  state.tree = showsTasks ? taskTree : threadTree;
  weighTree(state.tree, state.measure);
  drawHeading();
  drawMatches();
  zoomTo(state.tree.root);
  drawDetails();
}

byId("search").oninput = (event) => search(event.target.value);
byId("tasks").onchange = byId("measure").onchange = showTree;
document.onkeydown = (event) => {
  if (event.key === "Escape") {
    if (byId("search").value) search((byId("search").value = ""));
    else zoomTo(state.tree.root);
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};

byId("measure").append(...[WALL_TIME, ...data.measures].map(({ title }) => new Option(title)));
byId("measure-option").hidden = !data.measures.length;
byId("tasks-option").hidden = !taskTree;
document.querySelector("main").classList.toggle("no-rows", !data.rows.length);
drawColumns();
drawRows();
if (tracks) startTimeline();
showTree();

// The page's own scroll bar changes the width without a resize event, so both are watched.
function redraw() {
  if (flame.pixels === byId("flame").clientWidth) {
    showFrames();
  } else {
    const focused = [...flame.visible.elements].find(([, made]) => made === document.activeElement);
    drawFlame();
    if (focused) focusFrame(focused[0].node);
  }
  showRows();
  if (state.chosen) drawHistogram(state.chosen);
  drawTimeline();
}
onresize = redraw;
new ResizeObserver(redraw).observe(byId("notices"));

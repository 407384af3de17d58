// Zooming, panning and pointing in the timeline.

const SHORTEST_VIEW = 10; // ns

function setView(begin, span) {
  const whole = tracks.end - tracks.begin || 1;
  view.span = clamp(span, Math.min(SHORTEST_VIEW, whole), whole);
  view.begin = clamp(begin, tracks.begin, tracks.begin + whole - view.span);
  drawTimeline();
}

const showWholeRun = () => setView(0, Infinity);

function zoomToItem({ begin, duration }) {
  const length = Math.max(duration, SHORTEST_VIEW);
  setView(begin - length / 2, 2 * length);
}

function zoomTimeline(factor, x = view.pixels / 2) {
  const span = Math.max(SHORTEST_VIEW, view.span * factor);
  setView(timeAtX(x) - (span * x) / view.pixels, span);
}

function describeItem(item = state.call) {
  if (!item) {
    setCaption("pointed", "Click a call to choose its scope, and double-click to zoom to it.",
      "Drag or press \u2190 \u2192 to move. Ctrl+wheel or + \u2212 zooms.");
  } else if (item.merged) {
    setCaption("pointed", joined(`${counted(item.merged, "short call")}, merged`, item.thread),
      `${time(item.busy)} within ${time(item.duration)} ${startOf(item)}`);
  } else {
    setCaption("pointed", joined(item.site.name, item.thread, placeOf(item.site)),
      joined(`${time(item.duration)} ${startOf(item)}`, valuesOf(item)));
  }
}

function showCall(call) {
  state.call = call;
  const box = byId("timeline-window");
  const belowTitle = TITLE_HEIGHT + call.level * LANE_HEIGHT;
  box.scrollTop = call.lane.top - Math.min(belowTitle, box.clientHeight / 2);
  zoomToItem(call);
  describeItem();
  byId("timeline").scrollIntoView({ block: "nearest" });
  box.focus({ preventScroll: true });
}

function listenToPointer(canvas) {
  let drag = null;
  const pointedAt = (event) => itemAt(event.offsetX, event.offsetY);
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, begin: view.begin, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag) return describeItem(pointedAt(event));
    drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
    const shift = ((drag.x - event.clientX) / view.pixels) * view.span;
    if (drag.moved) setView(drag.begin + shift, view.span);
  };
  canvas.onpointerup = (event) => {
    if (!drag || drag.moved) return;
    const item = pointedAt(event);
    state.call = item?.site && item;
    if (item?.site?.row) choose(item.site.row);
    describeItem(item);
    drawTimeline();
  };
  canvas.onlostpointercapture = () => (drag = null);
  canvas.onpointerleave = () => describeItem();
  canvas.ondblclick = (event) => {
    const item = pointedAt(event);
    if (item) zoomToItem(item);
  };
  // A plain turn of the wheel is left to scroll. A pinch arrives as Ctrl+wheel.
  canvas.onwheel = (event) => {
    if (event.ctrlKey || event.metaKey) {
      zoomTimeline(2 ** (clamp(event.deltaY, -50, 50) / 70), event.offsetX);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      setView(timeAtX(event.deltaX), view.span);
    } else {
      return;
    }
    event.preventDefault();
  };
}

function onTimelineKey(event) {
  const action = {
    "+": () => zoomTimeline(0.5),
    "=": () => zoomTimeline(0.5),
    "-": () => zoomTimeline(2),
    ArrowLeft: () => setView(view.begin - view.span / 5, view.span),
    ArrowRight: () => setView(view.begin + view.span / 5, view.span),
    Escape: !state.query && showWholeRun,
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

function startTimeline() {
  const { threshold_ns, slowest_of_a_row, levels } = data.timeline;
  const notes = [
    tracks.merged &&
      `Thinned to ${count(tracks.kept)} of ${count(tracks.kept + tracks.merged)} calls: those of ` +
        `${time(threshold_ns)} or more, and each scope's ${slowest_of_a_row} slowest. The grey ` +
        "blocks hold the rest, and the table counts them all.",
    tracks.reachesLastLevel && `Calls more than ${levels} levels deep share the last level.`,
  ].filter(Boolean);
  Object.assign(byId("thinned"), { textContent: notes.join(" "), hidden: !notes.length });
  byId("timeline").hidden = false;
  byId("tracks").style.height = `${tracks.height + 2}px`;

  listenToPointer(byId("canvas"));
  byId("timeline").onkeydown = onTimelineKey;
  byId("timeline-window").onscroll = drawTimeline;
  byId("zoom-in").onclick = () => zoomTimeline(0.5);
  byId("zoom-out").onclick = () => zoomTimeline(2);
  byId("whole-run").onclick = showWholeRun;
  matchMedia("(prefers-color-scheme: dark)").onchange = drawTimeline;
  describeItem();
  showWholeRun();
}

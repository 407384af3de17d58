// Paints the part of the timeline that is in view, and finds what is at a point of it.

const view = { begin: 0, span: 1, pixels: 1 };

const xOf = (ns) => ((ns - view.begin) / view.span) * view.pixels;
const timeAtX = (x) => view.begin + (x / view.pixels) * view.span;

const threadTitles = new VisibleItems(byId("threads"), ({ text, top }) => {
  const title = element("div", "thread", clipped(text));
  title.style.top = `${top}px`;
  return title;
});

// Where an item is drawn, at least a pixel wide; or null if it is out of view.
function extentOf(item) {
  const [left, right] = [xOf(item.begin), xOf(item.begin + item.duration)];
  if (right < 0 || left > view.pixels) return null;
  const from = clamp(left, 0, view.pixels - 1);
  return [from, Math.max(1, Math.min(right, view.pixels) - from)];
}

function paintLane(pen, lane, theme) {
  const height = LANE_HEIGHT - 1;
  // What would only cover the same pixel again is skipped, unless the search found it.
  let painted = 0;
  pen.fillStyle = theme.quiet;
  for (const block of lane.blocks) {
    const extent = extentOf(block);
    if (!extent || (extent[0] < painted && extent[1] === 1)) continue;
    painted = extent[0] + extent[1];
    pen.globalAlpha = 0.25 + 0.4 * Math.min(1, block.busy / (block.duration || 1));
    pen.fillRect(extent[0], lane.top + 3, extent[1], height - 6);
  }
  pen.globalAlpha = 1;

  let [paintedMatch, paintedOther] = [-1, -1];
  for (const call of lane.calls) {
    const extent = extentOf(call);
    if (!extent) continue;
    const [left, width] = extent;
    const isMatch = state.query && matches(call.site);
    if (width === 1 && left < Math.max(paintedMatch, isMatch ? -1 : paintedOther)) continue;
    if (isMatch) paintedMatch = left + 1;
    else paintedOther = left + 1;

    const dimmed = state.query && !isMatch;
    pen.fillStyle = isMatch ? theme.match : dimmed ? theme.dimmed : call.site.colour;
    pen.fillRect(left, lane.top, width > 3 ? width - 1 : width, height);
    const label = fitted(call.site.name, width - 8);
    if (!label) continue;
    pen.fillStyle = dimmed ? theme.text : theme.ink;
    pen.fillText(label, left + 4, lane.top + 13);
  }
}

function drawRuler() {
  const least = Math.max(1, (view.span * 120) / view.pixels);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const end = view.begin + view.span;
  const marks = Array.from({ length: Math.ceil(view.span / step) }, (_, i) => {
    const ns = (Math.ceil(view.begin / step) + i) * step;
    const mark = element("span", "tick", moment(ns, step, end));
    mark.style.left = `${xOf(ns)}px`;
    mark.hidden = xOf(ns) > view.pixels - 7 * mark.textContent.length;
    return mark;
  });
  byId("ruler").replaceChildren(...marks);
  byId("range").textContent = `${time(view.span)} from ${moment(view.begin, step / 10, end)}`;
}

function drawTimeline() {
  if (!tracks) return;
  const canvas = byId("canvas");
  const { scrollTop, clientWidth, clientHeight } = byId("timeline-window");
  view.pixels = Math.max(1, clientWidth);
  canvas.style.height = `${clientHeight}px`;
  canvas.width = clientWidth * devicePixelRatio;
  canvas.height = clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(0, -scrollTop);
  pen.font = LABEL_FONT;

  const style = getComputedStyle(canvas);
  const names = ["text", "quiet", "ink", "match", "dimmed", "accent"];
  const theme = {};
  for (const name of names) theme[name] = style.getPropertyValue(`--${name}`);
  const inView = ({ top }) => top > scrollTop - TITLE_HEIGHT && top < scrollTop + clientHeight;
  for (const lane of tracks.lanes.filter(inView)) paintLane(pen, lane, theme);
  const outlined = state.call && extentOf(state.call);
  if (outlined) {
    Object.assign(pen, { strokeStyle: theme.accent, lineWidth: 2 });
    pen.strokeRect(outlined[0], state.call.lane.top, outlined[1], LANE_HEIGHT - 1);
  }
  threadTitles.show(tracks.titles.filter(inView));
  drawRuler();
}

// The call nearest to a point of the canvas, or else the block, within two pixels.
function itemAt(x, y) {
  const top = y + byId("timeline-window").scrollTop;
  const lane = tracks.lanes.find((lane) => top >= lane.top && top < lane.top + LANE_HEIGHT);
  const nearest = (items) => {
    let [found, least] = [undefined, 2];
    for (const item of items) {
      const distance = Math.max(0, xOf(item.begin) - x, x - xOf(item.begin + item.duration));
      if (distance <= least) [found, least] = [item, distance];
    }
    return found;
  };
  return lane && (nearest(lane.calls) ?? nearest(lane.blocks));
}

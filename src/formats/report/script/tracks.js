// Lays the trace's calls out in lanes: for each thread a title, and then a lane for each level.

const LANE_HEIGHT = 18;
const TITLE_HEIGHT = 22;
const ASYNC_LEVELS = 12;

// Async scopes do not nest, so each takes the first lane that is free, or else the last.
function packAsync(calls, firstLevel) {
  const ends = [];
  for (const call of calls) {
    let level = 0;
    while (level < ASYNC_LEVELS - 1 && ends[level] > call.begin) level++;
    ends[level] = call.begin + call.duration;
    call.level = firstLevel + level;
  }
}

function layOutTracks(timeline) {
  const sites = timeline.sites.map(([reference, file, line]) => {
    const name = nameAt(reference);
    return { row: rowAt(reference), name, file, line, colour: colour(name) };
  });
  const layout = { titles: [], lanes: [], height: 0, begin: Infinity, end: 0, kept: 0, merged: 0 };
  for (const track of timeline.tracks) {
    const { thread } = track;
    const calls = track.calls.map((call) => {
      const [level, begin, duration, number, unfinished, exception, inputs, outputs] = call;
      const site = sites[number];
      return { level, begin, duration, site, thread, unfinished, exception, inputs, outputs };
    });
    const blocks = track.blocks.map(([level, begin, duration, merged, busy]) => (
      { level, begin, duration, thread, merged, busy }
    ));
    calls.sort((a, b) => a.begin - b.begin);
    if (track.async) packAsync(calls, blocks.length ? 1 : 0);

    layout.titles.push({ text: joined(thread, track.async && "async"), top: layout.height });
    layout.height += TITLE_HEIGHT;
    const lanes = [];
    for (const item of blocks.concat(calls)) {
      while (lanes.length <= item.level) {
        lanes.push({ top: layout.height, blocks: [], calls: [] });
        layout.height += LANE_HEIGHT;
      }
      item.lane = lanes[item.level];
      (item.merged ? item.lane.blocks : item.lane.calls).push(item);
      layout.begin = Math.min(layout.begin, item.begin);
      layout.end = Math.max(layout.end, item.begin + item.duration, item.begin + 1);
    }
    for (const call of calls) if (call.site.row) (call.site.row.keptCalls ??= []).push(call);
    layout.lanes.push(...lanes);
    layout.kept += calls.length;
    layout.merged += sum(blocks, (block) => block.merged);
    layout.reachesLastLevel ||= lanes.length === timeline.levels;
  }
  return layout;
}

const tracks = data.timeline?.tracks.length ? layOutTracks(data.timeline) : null;

// A thinned timeline has kept these too.
function slowestCalls(row) {
  const calls = (row.keptCalls ?? []).sort((a, b) => b.duration - a.duration || a.begin - b.begin);
  return calls.slice(0, data.timeline.slowest_of_a_row);
}

// With three to six digits: more for a shorter call.
const startOf = ({ begin, duration }) =>
  `at ${moment(begin, clamp(duration / 10, begin / 1e5, begin / 100))}`;

const valuesOf = (call) =>
  joined(
    call.inputs,
    call.outputs && `\u2192 ${call.outputs}`,
    call.unfinished && "unfinished",
    call.exception && "ended by an exception",
  );

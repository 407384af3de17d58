// A row's latency histogram, on a logarithmic time axis.

// The data has sixteen bins for each power of two, and whole nanoseconds below 16.
const binEnd = (start) => start + Math.max(1, 2 ** (Math.floor(Math.log2(start || 1)) - 4));

function axisOf(row) {
  const low = Math.log(Math.max(row.min_ns, 1) / 1.15);
  const high = Math.max(Math.log(binEnd(Math.max(row.max_ns, 1)) * 1.1), low + 0.1);
  return {
    place: (ns) => Math.min(1, Math.max(0, (Math.log(Math.max(ns, 1)) - low) / (high - low))),
    timeAt: (place) => Math.exp(low + place * (high - low)),
  };
}

// Shares each bin out among the bars that it overlaps, so that no bar stands out by chance. It
// hands out whole measured calls, so there are never more bars than those.
function barCounts(row, axis, size) {
  const counts = new Array(size).fill(0);
  const weight = row.calls / row.samples || 1;
  for (const [start, calls] of row.histogram) {
    const from = Math.min(axis.place(Math.max(start, row.min_ns)) * size, size - 1e-3);
    const to = Math.max(axis.place(Math.min(binEnd(start), row.max_ns)) * size, from + 1e-6);
    const samples = Math.max(1, Math.round(calls / weight));
    const before = (edge) => Math.round(samples * clamp((edge - from) / (to - from), 0, 1));
    for (let bar = Math.floor(from); bar < Math.min(to, size); bar++) {
      counts[bar] += (calls * (before(bar + 1) - before(bar))) / samples;
    }
  }
  return counts;
}

function bars(row, size) {
  const axis = axisOf(row);
  const counts = barCounts(row, axis, size);
  const most = Math.max(...counts);
  const box = element("div", "bars");
  counts.forEach((calls, i) => {
    const bar = box.appendChild(element("i"));
    if (!calls) return;
    bar.style.height = `max(2px, ${(100 * calls) / most}%)`; // one slow call must still show
    const range = [i, i + 1].map((edge) => time(axis.timeAt(edge / size))).join(" to ");
    bar.title = `${range}: about ${counted(Math.max(1, Math.round(calls)), "call")}`;
  });
  return box;
}

// Round times along the axis: the roundest first, then whichever still have room.
function ticks(axis, pixels) {
  const chosen = [];
  const distance = (a, b) => Math.abs(axis.place(a) - axis.place(b)) * pixels;
  const hasRoom = (ns) => chosen.every((other) => distance(other, ns) > 64);
  const add = (digits) => {
    for (let ns = digits / 10; ns < axis.timeAt(1); ns *= 10) {
      if (Number.isInteger(ns) && ns >= axis.timeAt(0) && hasRoom(ns)) chosen.push(ns);
    }
  };
  for (const digits of [10, 50, 20, 30, 70, 15, 40, 60, 80, 90, 12, 25]) {
    add(digits);
    if (chosen.length >= 5 && [10, 20].includes(digits)) break;
  }
  for (let digits = 11; digits < 100 && chosen.length < 2; digits++) add(digits);
  return chosen;
}

function drawHistogram(row) {
  const axis = axisOf(row);
  const chart = byId("histogram");
  const label = (className, text, place) => {
    chart.appendChild(element("span", className, text)).style.left = `${100 * place}%`;
  };
  chart.setAttribute("aria-label", `Histogram: ${byId("latency-facts").textContent}`);
  chart.replaceChildren(bars(row, 80));
  for (const ns of ticks(axis, chart.clientWidth)) label("tick", time(ns), axis.place(ns));
  const [median, tail] = [axis.place(row.p50_ns), axis.place(row.p99_ns)];
  label("mark", "p50", median);
  if ((tail - median) * chart.clientWidth > 32) label("mark", "p99", tail);
}

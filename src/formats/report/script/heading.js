// The title, the facts of the run, and what a reader must know to trust the figures.

function explanations() {
  const some = (test) => data.rows.some(test);
  const outlastsRun = (row) => data.duration_ns && row.total_ns > data.duration_ns;
  return [
    some((row) => row.estimated) && "~ marks an estimate from sampled calls",
    some((row) => row.estimated && outlastsRun(row)) &&
      "A Total can exceed the length of the run: it adds up all threads, and an estimate also " +
        "carries its error and can count recursive calls twice",
    some((row) => row.self_ns === null && !row.async) &&
      "Self is unknown (\u2013) where a scope's children may not have been measured, because " +
        "calls were sampled one by one or were lost",
    some((row) => Number.isFinite(row.blocked_ns) && !Number.isFinite(row.preempted_ns)) &&
      "This system cannot tell blocked from preempted, so Blocked holds both",
  ].filter(Boolean);
}

function drawHeading() {
  if (data.title) byId("title").textContent = document.title = joined(data.title, "recfn report");
  const measured = `${counted(sum(data.rows, (row) => row.samples), "scope")} measured`;
  byId("facts").textContent = joined(
    data.duration_ns ? `${measured} in ${time(data.duration_ns)}` : measured,
    data.overhead_ns && `estimated overhead ${time(data.overhead_ns)}`,
    data.clock && `timed by the ${data.clock}`,
  );

  const notices = [...data.notices, ...explanations()];
  const note = (n, noun, what) => n > 0 && notices.push(`${counted(n, noun)} ${what}`);
  if (data.distortion) notices.push(data.distortion);
  note(data.dropped_from_tree, "call", "did not fit in the call tree");
  note(data.row_count - data.rows.length, "smaller row", "left out of this report");
  note(state.tree.leftOut, "smaller frame", "left out of this report");
  byId("notices").replaceChildren(...notices.map((notice) => element("li", "notice", notice)));
}

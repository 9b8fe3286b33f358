const {axes, rows, studies, verdicts} = data;
const distinct = (some, key) => [...new Set(some.map(row => row[key]))];
const varied = axes.filter(key => distinct(rows, key).length > 1);
const exact = new Intl.NumberFormat("en", {maximumSignificantDigits: 6}).format;
const shown = value => value === true ? "yes" : value === false ? "" :
    Number.isInteger(value) ? whole(value) : typeof value === "number" ? exact(value) : value;
const label = (row, keys) => keys.map(key => axes.indexOf(key) < 4 ? row[key] : `${key}=${shown(row[key])}`).join(", ");
const TITLES = {latency_ms: "latency (ms)", macs_per_cycle: "MACs a cycle", sram_bytes: "SRAM (bytes)",
                worst_deadline_share: "worst latency, as a share of its deadline"};

// Each verdict has a shape, so that colour is never the only sign.
const LOOKS = {
  ok: {glyph: "●", colour: PALETTE[0]},
  misses_deadline: {glyph: "▲", colour: PALETTE[3], corners: [[0, -1.3], [1.2, 1], [-1.2, 1]]},
  does_not_fit: {glyph: "■", colour: PALETTE[8], corners: [[-1, -1], [1, -1], [1, 1], [-1, 1]]},
  over_limit: {glyph: "◆", colour: PALETTE[6], corners: [[0, -1.4], [1.4, 0], [0, 1.4], [-1.4, 0]]},
  unknown: {glyph: "▼", colour: PALETTE[9], corners: [[0, 1.3], [1.2, -1], [-1.2, -1]]},
  not_applicable: {glyph: "–", colour: PALETTE[8]},
  failed: {glyph: "✕", colour: PALETTE[2]},
};
const verdictOf = row => `${LOOKS[row.verdict].glyph} ${verdicts[row.verdict]}`;

const memories = Object.keys(rows[0]).flatMap(key => key.match(/^(\w+)_used_bytes$/)?.[1] ?? []);
const useOf = (row, name, used = row[`${name}_used_bytes`], size = row[`${name}_size_bytes`]) =>
    used === null ? "" : `${name}: ${whole(used)}${size ? ` of ${whole(size)}` : ""} bytes`;
const TIP_COLUMNS = Object.keys(rows[0]).filter(key =>
    /^(price|area_mm2|energy_uj|mean_power_mw|latency_ms|bound|npu_ms|(npu|cpu)_load|cpu_operators|findings|uncalibrated)$|_worst_ms$/.test(key));
const describe = row => [label(row, varied), verdictOf(row) + (row.why ? `: ${row.why}` : ""),
  ...TIP_COLUMNS.map(key => row[key] !== null && row[key] !== "" && `${key}: ${shown(row[key])}`),
  ...memories.map(name => useOf(row, name))].filter(Boolean).join("\n");

function mark(row, cx, cy, colour, r) {
  const {corners} = LOOKS[row.verdict];
  const look = {class: row.verdict, stroke: colour, fill: row.uncalibrated ? "var(--paper)" : colour, ...tipped(() => describe(row))};
  return corners ? svg("polygon", {points: corners.map(([x, y]) => [cx + r * x, cy + r * y]).join(" "), ...look})
                 : svg("circle", {cx, cy, r, ...look});
}

/** A ring round the best point, and a dashed line for a deadline and for each limit. */
function guides(study, points, [x, y], [across, up], position) {
  const bounds = [{column: "worst_deadline_share", bound: 1}, ...study.limits];
  const within = (scale, column) => bounds.filter(each => each.column === column && typeof each.bound === "number" &&
      each.bound > scale.range[0] && each.bound < scale.range[1]).map(each => scale.at(each.bound));
  const dashed = ends => polyline(ends, "var(--ink)", {class: "limit", "stroke-dasharray": "5 4", "stroke-width": 1});
  const [left, right] = x.range.map(x.at), [bottom, top] = y.range.map(y.at);
  return [...within(y, up).map(at => dashed([[left, at], [right, at]])),
          ...within(x, across).map(at => dashed([[at, bottom], [at, top]])),
          ...points.filter(row => row.best).map(row => svg("circle", {class: "best", cx: x.at(position(row)), cy: y.at(row[up]),
              r: 10, fill: "none", stroke: "var(--ink)", "stroke-width": 2}))];
}

function axisOf(points, key) {
  const values = points.map(row => row[key]);
  const [low, high] = [least(values), most(values)];
  // Prices differ by little beside their size, so an axis from 0 would crowd them.
  return {label: TITLES[key] ?? key, values, log: low > 0 && high >= 8 * low, start: high < 2 * low ? 0.95 * low : 0};
}

function groupBy(some, keys) {
  const groups = new Map();
  for (const row of some) {
    const name = label(row, keys);
    groups.has(name) ? groups.get(name).push(row) : groups.set(name, [row]);
  }
  return [...groups];
}

/** A line for each combination of the other axes, or if they are many, the one through the best point. */
function curves(study, all, key) {
  // What follows from the NPU, such as its default platform, does not split its lines.
  const others = varied.filter(other => other !== key && groupBy(all, [key]).some(([, some]) => distinct(some, other).length > 1));
  const independent = others.filter(other => other === "npu" || !others.includes("npu") ||
                                             groupBy(all, ["npu"]).some(([, some]) => distinct(some, other).length > 1));
  const every = groupBy(all, independent), best = every.filter(([, line]) => line.some(row => row.best));
  const isSlice = every.length > PALETTE.length && best.length > 0;
  const lines = isSlice ? best : every, points = lines.flatMap(([, line]) => line);
  const values = distinct(points, key), isNumber = values.every(value => typeof value === "number");
  const horizontal = isNumber ? axisOf(points, key) : {label: key, names: values.map(value => String(value).replace("ethos-", ""))};
  const position = row => isNumber ? row[key] : values.indexOf(row[key]), up = study.speed;
  const colour = n => PALETTE[n % PALETTE.length];
  return html("div", {}, chart(horizontal, axisOf(points, up), (x, y) => [...lines.flatMap(([, line], n) => [
      polyline(line.map(row => [x.at(position(row)), y.at(row[up])]).sort((a, b) => a[0] - b[0]), colour(n)),
      ...line.map(row => mark(row, x.at(position(row)), y.at(row[up]), isSlice ? LOOKS[row.verdict].colour : colour(n), isSlice ? 4.5 : 3))]),
      ...guides(study, points, [x, y], [key, up], position)]),
      isSlice ? note(`The best point, with only ${key} changed.`) :
      lines.length > 1 && lines.length <= PALETTE.length ? legend(lines.map(([name], n) => [name, colour(n)])) : []);
}

/** Every point by two columns, with the Pareto front larger and in red. */
function scatter(study, all, across, up) {
  const points = all.filter(row => row[across] !== null && row[up] !== null);
  if (points.length === 0) return [];
  const senseOf = key => study.front.find(each => each.column === key)?.maximises ? -1 : 1;
  return chart(axisOf(points, across), axisOf(points, up), (x, y) => {
    const front = points.filter(row => row.pareto)
        .sort((a, b) => senseOf(across) * (a[across] - b[across]) || senseOf(up) * (a[up] - b[up]));
    const steps = [];
    for (const row of front) {
      const last = steps.at(-1), point = [x.at(row[across]), y.at(row[up])];
      if (!last || senseOf(up) * (point[1] - last[1]) > 0) steps.push(...last ? [[point[0], last[1]]] : [], point);
    }
    const draw = row => mark(row, x.at(row[across]), y.at(row[up]), row.pareto ? PALETTE[2] : LOOKS[row.verdict].colour, row.pareto ? 5 : 3);
    return [polyline(steps, PALETTE[2]), ...points.filter(row => !row.pareto).map(draw), ...front.map(draw),
            ...guides(study, points, [x, y], [across, up], row => row[across])];
  });
}

/** The pairs of columns to plot: each objective and limit against the speed, and the first objective against the others. */
function pairsOf(study) {
  const objectives = study.front.map(each => each.column).filter(key => key !== study.speed);
  const limited = study.limits.filter(each => typeof each.bound === "number").map(each => each.column);
  const [first = "macs_per_cycle", ...rest] = new Set([...objectives, ...limited.filter(key => key !== study.speed)]);
  return [[first, study.speed], ...rest.map(key => study.front.some(each => each.column === study.speed) && objectives.includes(key)
      ? [key, study.speed] : [first, key])];
}

function studySection(study) {
  const own = rows.filter(row => row.network === study.name), points = own.filter(row => (row[study.speed] ?? null) !== null);
  const keys = varied.filter(key => distinct(points, key).length > 1 &&
      (axes.indexOf(key) < 2 || groupBy(points, ["npu"]).some(([, some]) => distinct(some, key).length > 1)));
  const counts = Object.keys(verdicts).map(verdict => [verdict, own.filter(row => row.verdict === verdict).length]);
  if (points.length === 0 && study.answer.length === 0) return [];
  return html("section", {class: "network"}, html("h2", {}, study.name),
      study.answer.length ? html("div", {class: "finding answer", style: "white-space:pre-wrap"}, study.answer.join("\n")) : [],
      html("div", {class: "legend verdicts"}, counts.filter(([, count]) => count).map(([verdict, count]) => html("span", {},
          html("span", {style: `color:${LOOKS[verdict].colour}`}, LOOKS[verdict].glyph), ` ${verdicts[verdict]}: ${whole(count)}`))),
      html("div", {class: "charts front"}, pairsOf(study).flatMap(pair => scatter(study, points, ...pair))),
      note(`The larger, red points are the Pareto front: they pass, and no other that does is better in ${
          study.front.map(each => each.column).join(" and ")}${study.front.length > 1 ? " at once" : ""}.${
          study.answer.length ? " A ring marks the best point, and a dashed line a deadline or a limit." : ""}`),
      html("div", {class: "charts curves"}, keys.map(key => curves(study, points, key))));
}

const measured = rows.filter(row => row.accuracy), leading = ["verdict", "best", ...varied, ...studies.flatMap(study => study.objectives)];
document.title = "Sweep: npuemu";
fill(main, {}, [html("h1", {}, "Sweep"),
  note(`${whole(rows.length)} points, of which ${whole(rows.filter(row => row.error).length)} failed. A hollow point is far outside what the timing was calibrated on.`),
  groupBy(measured, ["platform", "accuracy"]).map(([, [row]]) => note(`Accuracy on ${row.platform}: ${row.accuracy}`)),
  studies.flatMap(studySection),
  section("points", "Points", table([...rows.filter(row => row.best), ...rows.filter(row => !row.best)],
      [...new Set([...leading, "why", ...Object.keys(rows[0])])].map(key => ({
        title: key, value: row => row[key], show: row => key === "verdict" ? verdictOf(row) : shown(row[key])}))))]);

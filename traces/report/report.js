const {profile, run} = data;
const layers = profile.layers.map((layer, index) => ({...layer, index}));
const total = profile.counters.npu_active_cycles;
const clocks = profile.clocks_hz;
const cpuSeconds = owner => owner.estimated_cpu_cycles / clocks.cpu || 0;
const secondsOf = layer => layer.cycles / clocks.npu + cpuSeconds(layer);
// Firmware and a machine's jobs are no single inference, so they have no latency.
const runSeconds = profile.counters.run_cpu_cycles / clocks.cpu;
const wholeSeconds = profile.latency_seconds ?? (runSeconds || total / clocks.npu + cpuSeconds(profile.counters));
const milliseconds = seconds => `${(1e3 * seconds).toFixed(3)} ms`;
const PARTS = {npu: "on the NPU", cpu_operators: "in operators on the CPU", overhead: "in the driver and the runtime"};
const CAUSES = {
  mac: "multiplying", output_unit: "scaling and elementwise", weight_fetch: "waiting for weights",
  weight_decode: "decoding weights", input: "waiting for inputs", output: "writing results", dma_wait: "waiting for a DMA",
  block_dependency: "waiting for the last layer", command_fetch: "fetching commands",
  contention: "waiting for other masters",
};
const colourOf = cause => PALETTE[Object.keys(CAUSES).indexOf(cause)] ?? PALETTE[10];  // A layer on the CPU has no cause.
const bytesOf = (layer, port) => (layer.traffic[`${port}_read_bytes`] ?? 0) + (layer.traffic[`${port}_write_bytes`] ?? 0);
const hitRate = (hits, misses) => hits + misses ? hits / (hits + misses) : null;
const describe = layer => [`${layer.name} (${layer.kind})`,
  layer.cycles && `${whole(layer.cycles)} cycles, ${CAUSES[layer.bound]}`,
  cpuSeconds(layer) && `${milliseconds(cpuSeconds(layer))} on the CPU`].filter(Boolean).join("\n");
const groups = (flat, size) => Array.from({length: flat.length / size}, (_, n) => flat.slice(n * size, (n + 1) * size));

const stallBar = (stalls, scale) => html("div", {class: "bar"},
    Object.entries(stalls).filter(([, cycles]) => cycles).map(([cause, cycles]) => html("span", {
      style: `width:${100 * cycles / scale}%;background:${colourOf(cause)}`,
      ...tipped(() => `${CAUSES[cause]} (${cause}): ${whole(cycles)} cycles`)})));

function latency() {
  if (runSeconds) {
    const part = (seconds, label) => card(milliseconds(seconds), `${label}, ${percent(seconds / runSeconds)}`);
    return html("div", {class: "cards"}, card(milliseconds(runSeconds), "from reset to the end"), part(total / clocks.npu, PARTS.npu),
        part(cpuSeconds(profile.counters), "on the CPU, estimated"), part(profile.counters.waiting_cpu_cycles / clocks.cpu, "with the CPU waiting"));
  }
  if (!profile.latency_seconds) {
    return html("div", {class: "cards"}, card(milliseconds(total / clocks.npu), PARTS.npu),
        clocks.cpu ? card(milliseconds(cpuSeconds(profile.counters)), "on the CPU, estimated") : []);
  }
  return html("div", {id: "latency"}, html("div", {class: "cards"},
      card(milliseconds(wholeSeconds), `latency, ${(1 / wholeSeconds).toFixed(1)} inferences a second`),
      Object.entries(profile.latency_parts_seconds).map(
          ([part, seconds]) => card(milliseconds(seconds), `${PARTS[part]}, ${percent(seconds / wholeSeconds)}`))),
      note(`Accuracy: ${profile.accuracy}`));
}

const memoryCards = () => Object.entries(profile.memories ?? {}).map(([name, memory]) => {
  const used = memory.network_bytes + memory.runtime_bytes, size = memory.size_bytes;
  return card(size ? percent(used / size) : `${brief(used)}B`, `of ${name}: ${whole(used)}${size ? ` of ${whole(size)}` : ""} bytes`,
      memory.runtime_bytes ? `, about ${whole(memory.runtime_bytes)} of them the runtime's` : "");
});

const masterCards = () => Object.entries(profile.masters ?? {}).map(([name, master]) => {
  const asked = master.asked_bytes_per_second;
  return card(`${brief(master.got_bytes_per_second)}B/s`, `of ${master.memory} for ${name}, which asked for `,
      asked === null ? "all it can get" : `${brief(asked)}B/s`);
});

function summary() {
  const {counters, memory_used_bytes: used, platform} = profile;
  const hits = hitRate(counters.cache_read_hits, counters.cache_read_misses);
  document.title = `${run.title}: npuemu`;
  return html("header", {}, html("h1", {}, run.title),
      note([`${profile.npu} on ${platform.name} at ${clocks.npu / 1e6} MHz`, platform.memory_mode].filter(Boolean).join(", ")),
      latency(), html("div", {class: "cards", id: "memories"}, memoryCards()),
      profile.masters ? html("div", {class: "cards", id: "masters"}, masterCards()) : [],
      html("div", {class: "cards"},
          card(whole(total), "NPU cycles"),
          profile.memories || !used.sram ? [] : card(`${brief(used.sram)}B`, `of SRAM, and ${brief(used.ext)}B external`),
          card(percent(counters.macs / (total * run.macs_per_cycle) || 0), `utilisation, ${brief(counters.macs)} MACs`),
          card(`${brief(sum(layers.map(layer => bytesOf(layer, "ext"))))}B`, "of external traffic"),
          hits === null ? [] : card(percent(hits), "of cached reads hit")),
      total ? note("The NPU's cycles, by cause:") : [], stallBar(profile.stalls, total),
      legend(Object.entries(profile.stalls).filter(([, cycles]) => cycles)
          .map(([cause, cycles]) => [`${CAUSES[cause]} ${percent(cycles / total)}`, colourOf(cause)])));
}

function findings() {
  if (!profile.findings.length) return section("findings", "Findings", note("None."));
  return section("findings", "Findings", profile.findings.map(finding => html("div", {class: "finding"},
      html("b", {}, finding.kind), ": ", finding.message, note(`Usual cause: ${finding.usual_cause}.`))));
}

function advice() {
  const gain = seconds => `${seconds < wholeSeconds ? "−" : "+"}${percent(Math.abs(1 - seconds / wholeSeconds))}`;
  const computing = (profile.stalls.mac + profile.stalls.output_unit) / clocks.npu / wholeSeconds;
  const operators = profile.latency_seconds ? layers.filter(layer => layer.unit === "cpu").sort((a, b) => cpuSeconds(b) - cpuSeconds(a)) : [];
  const costliest = operators.slice(0, 3).map(layer => `${layer.name} (${layer.kind}, ${milliseconds(cpuSeconds(layer))})`);
  const isEthosU = profile.npu !== "neural-art";
  return section("advice", "What you can do on this chip",
      run.fits ? [] : note("The network does not fit as it is placed, so whatever fits is listed, even if it is slower."),
      html("div", {class: "cards"}, run.advice.map(({title, options, latency_seconds: seconds}) =>
          card(gain(seconds), `${title}: ${milliseconds(seconds)}`, html("code", {}, options)))),
      note(run.advice.length ? `Each fits, and was measured by running again with its options, out of ${run.changes_tried} tried. Savings do not add up.`
           : run.changes_tried !== null ? `No other placement or setting both fits and helps; ${run.changes_tried} could be tried.`
           : "No change was tried. npuemu run --report tries them, on a network that ends without a fault."),
      operators.length ? note(`Operators on the CPU take ${percent(sum(operators.map(cpuSeconds)) / wholeSeconds)} of the time, above all ${costliest.join(", ")}.`) : [],
      computing > 0.5 ? note(`${percent(computing)} of the time is the NPU's arithmetic, which no placement shortens.`) : [],
      profile.latency_seconds && isEthosU ? note("With the source model, npuemu advise also measures Vela's options, other channel counts, and doing without operators on the CPU.") : []);
}

/** A start, an end and a layer's index for each time that a layer ran. */
const spans = [...groups(run.layer_runs, 3), ...layers.filter(layer => !("runs" in layer) && layer.end_cycle > layer.start_cycle)
    .map(layer => [layer.start_cycle, layer.end_cycle, layer.index])].sort((a, b) => a[0] - b[0]);

/** Spreads layers over as many rows as keep them from overlapping, up to a few. */
function layerRows() {
  const rows = [];
  for (const span of spans) {
    let row = rows.find(each => each.slices.at(-1)[1] <= span[0]);
    if (!row && rows.length < 8) rows.push(row = {name: rows.length ? "" : "layers", slices: []});
    (row ?? rows.at(-1)).slices.push(span);
  }
  return rows;
}

/** Steps that follow the highest value of the layers that are under way. */
function byLayer(valueOf) {
  const edges = spans.filter(([, , index]) => valueOf(layers[index]) !== null)
      .flatMap(([start, end, index]) => [[start, layers[index]], [end, layers[index]]]).sort((a, b) => a[0] - b[0]);
  const active = new Set();
  return edges.map(([time, layer]) => {
    if (!active.delete(layer)) active.add(layer);
    return [time, Math.max(most([...active].map(valueOf)), 0)];
  });
}

/** A row for each depth of firmware's calls and handlers, and one for its sleep. */
function codeRows() {
  const DEEPEST = 32;
  return run.code.flatMap(({title, names, spans}) => {
    const colourOf = name => title === "sleep" ? `${PALETTE[8]}99` : PALETTE[[9, 10, 3, 5][name % 4]] + "cc";
    const look = {colourOf, nameOf: name => names[name], describe: name => names[name]}, rows = [];
    for (const [start, end, name, depth] of groups(spans, 4)) {
      if (depth < DEEPEST) (rows[depth] ??= {name: depth ? "" : title, look, slices: []}).slices.push([start, end, name]);
    }
    return rows;
  });
}

function timeRows() {
  const series = (name, steps, n) => ({name, steps, colour: PALETTE[2 * n]});
  const engines = Object.entries(run.tracks).map(([name, flat]) => ({name, slices: groups(flat, 3)}));
  const bandwidth = ["sram", "ext"].map(port => ({name: `${port} bytes a cycle`, series: ["read", "write"].map(
      (way, n) => series(way, groups(run.rates[`${port}_${way}_bytes_per_cycle`], 2), n))}));
  const memory = {name: "live bytes", series: ["sram", "ext"].map(
      (port, n) => series(port, byLayer(layer => run.live_bytes[layer.index]?.[n] ?? null), n))};
  const cache = {name: "cache hit rate", series: [series("hits", byLayer(layer => hitRate(layer.cache_hits, layer.cache_misses)), 0)]};
  return [...layerRows(), ...codeRows(), ...engines, ...bandwidth, memory, cache]
      .filter(row => row.slices?.length || row.series?.some(each => each.steps.length));
}

function roofline() {
  const busy = layers.filter(layer => layer.macs && layer.cycles);
  const one = (port, n) => {
    const points = busy.filter(layer => bytesOf(layer, port));
    if (!points.length) return [];
    const peak = run.peak_bytes_per_cycle[n], ridge = run.macs_per_cycle / peak;
    const intensity = layer => layer.macs / bytesOf(layer, port), speed = layer => layer.macs / layer.cycles;
    return chart({label: `MACs for each byte of ${port} traffic (roof: ${brief(peak)} bytes a cycle)`, log: true, values: [ridge / 2, ridge * 2, ...points.map(intensity)]},
        {label: "MACs a cycle", log: true, values: [run.macs_per_cycle, run.macs_per_cycle / 4, ...points.map(speed)]}, (x, y) => {
          const first = Math.max(x.range[0], y.range[0] / peak);
          const roof = [first, ridge, x.range[1]].map(at => [x.at(at), y.at(Math.min(at * peak, run.macs_per_cycle))]);
          return [polyline(roof, "var(--ink)"), ...points.map(layer => svg("circle", {
            cx: x.at(intensity(layer)), cy: y.at(speed(layer)), r: 3 + 14 * Math.sqrt(layer.cycles / total),
            fill: colourOf(layer.bound), opacity: 0.75, ...tipped(() => describe(layer))}))];
        });
  };
  if (!busy.length) return [];
  return section("roofline", "Roofline", note("A circle is a layer, sized by its cycles. One whose traffic overlaps other layers' time can lie above a roof."),
                 html("div", {class: "charts"}, ["sram", "ext"].flatMap(one)));
}

const number = (title, value, format = whole) => ({title, value, show: row => value(row) === null ? "" : format(value(row))});

function codeTables() {
  if (!profile.functions) return [];
  const share = key => number("share", row => row[key] / profile.counters.estimated_cpu_cycles || 0, percent);
  return [section("functions", "Functions", note("In the CPU's cycles, which are estimates. A share is of the time in which it works."), table(profile.functions, [
    {title: "function", value: row => row.name},
    number("own cycles", row => row.own_cycles),
    share("own_cycles"),
    number("with callees", row => row.total_cycles),
    number("calls", row => row.calls),
    number("instructions", row => row.instructions),
    number("waiting", row => row.waiting_cycles || null),
  ])), profile.interrupts.length ? section("interrupts", "Interrupts", table(profile.interrupts, [
    {title: "interrupt", value: row => row.name}, number("cycles", row => row.cycles), share("cycles"), number("count", row => row.count),
  ])) : []].flat();
}

function layerTable(onRow) {
  const longest = most(layers.map(layer => layer.cycles)) || 1;
  return table(layers, [
    number("#", layer => layer.index),
    {title: "layer", value: layer => layer.name},
    {title: "kind", value: layer => layer.kind},
    {title: "output", value: layer => layer.output_shape.join("×")},
    ...layers.some(layer => "runs" in layer) ? [number("runs", layer => layer.runs ?? 1)] : [],
    number("cycles", layer => layer.unit === "cpu" ? cpuSeconds(layer) * clocks.npu : layer.cycles),
    ...clocks.cpu ? [number("on the CPU", layer => cpuSeconds(layer) || null, milliseconds)] : [],
    number("share of time", layer => secondsOf(layer) / wholeSeconds || 0, percent),
    {title: "by cause", isText: true, value: layer => layer.bound, show: layer => stallBar(layer.stalls, longest)},
    number("MACs", layer => layer.macs, brief),
    number("utilisation", layer => layer.macs ? layer.utilisation : null, percent),
    number("sram bytes", layer => bytesOf(layer, "sram"), brief),
    number("ext bytes", layer => bytesOf(layer, "ext"), brief),
    ..."cache_read_hits" in profile.counters ? [number("cache hits", layer => hitRate(layer.cache_hits, layer.cache_misses), percent)] : [],
  ], onRow);
}

const view = timeline(timeRows(), Math.max(most(layers.map(layer => layer.end_cycle)), 20), {
  colourOf: index => colourOf(layers[index].bound) + (index % 2 ? "99" : "cc"),
  nameOf: index => layers[index].name,
  describe: index => describe(layers[index]),
});
fill(main, {}, [summary(), advice(), findings(),
  section("timeline", "Timeline",
      note("In NPU cycles, coloured by each layer's bound, or brown on the CPU. Scroll to zoom, drag to move, double-click for all. In bytes a cycle, blue is reads and red is writes; in live bytes, blue is SRAM and red is external memory."),
      run.is_cut_short ? note("The engines and bandwidth are shown for the first 100,000 commands only.") : [],
      run.code.filter(track => track.left_out).map(track => note(`The ${track.title} rows leave out the ${whole(track.left_out)} shortest slices.`)),
      view.canvas),
  ...codeTables(),
  section("layers", "Layers", note("Cycles are the NPU's, for a layer on the CPU too. Click a heading to sort, or a row to see it on the timeline."), layerTable(layer => {
    const margin = (layer.end_cycle - layer.start_cycle) / 4;
    view.show(layer.start_cycle - margin, layer.end_cycle + margin);
    view.canvas.scrollIntoView({block: "nearest"});
  })),
  energySection(profile, layers), roofline()]);

const {result} = data;
const named = members => Object.entries(members).map(([name, member]) => ({name, ...member}));
const tasks = data.task_names.map(name => ({name, ...result.tasks[name]}));
// In the order in which the slices number them.
const PARTS = {
  chain: ["earlier tasks of its chain", PALETTE[8]], queue: ["behind its own earlier release", PALETTE[9]],
  arena_wait: ["waiting for its arena", PALETTE[6]], cpu_wait: ["waiting for the CPU", PALETTE[5]],
  npu_wait: ["waiting for the NPU", PALETTE[3]], cpu: ["on the CPU", PALETTE[4]], npu: ["on the NPU", PALETTE[1]],
  cache: ["refilling the cache", PALETTE[7]], contention: ["contending for memory", PALETTE[2]],
};
const PART_KEYS = Object.keys(PARTS);
const milliseconds = seconds => seconds === null ? "" : (1e3 * seconds).toFixed(3);
const digits = new Intl.NumberFormat("en", {maximumSignificantDigits: 3}).format;
const milliwatts = joules => joules === null ? "not counted" : `${digits(1e3 * joules / result.duration_seconds)} mW`;
const rate = bytes => bytes === null ? "" : `${digits(bytes / 1e6)} MB/s`;
const column = (title, key, show) => ({title, value: row => row[key], show: show && (row => show(row[key]))});

/** Each piece is an amount, a colour and a tip. */
const bar = (pieces, scale) => html("div", {class: "bar"}, pieces.filter(([amount]) => amount > 0).map(
    ([amount, colour, tip]) => html("span", {style: `width:${100 * amount / scale}%;background:${colour}`, ...tipped(() => tip)})));
const loadColumn = {title: "", isText: true, value: row => row.load, show: row => bar([[Math.min(row.load, 1), PALETTE[0], percent(row.load)]], 1)};

function verdict() {
  const optional = (value, text, label) => value === null ? [] : card(text(value), label);
  const isWhole = !result.energy_not_counted.length;
  return html("div", {id: "verdict"}, html("div", {class: "cards"},
      card(result.passed ? "Passes" : "Fails", `in ${digits(result.duration_seconds)} s, by ${result.scheduling.replace("_", " ")}`),
      card(whole(result.missed_deadlines), "missed deadlines"),
      card(percent(result.worst_deadline_share), "of a deadline at worst"),
      card(result.fits ? "Fits" : "Does not fit", "in the memories"),
      optional(result.energy_joules, milliwatts, isWhole ? "mean power" : "mean power, at least"),
      optional(result.battery_life_hours, hours => `${digits(hours)} h`, isWhole ? "battery life" : "battery life, at most"),
      optional(result.area_mm2, area => `${digits(area)} mm²`, "area"),
      optional(result.price, price => `${price.toFixed(2)} ${result.currency}`, "price")),
      result.failures.map(failure => html("div", {class: "finding failure"}, failure)),
      result.findings.map(({task, kind, message}) => html("div", {class: "finding"}, task ? `${task}: ` : "", `${kind}: ${message}`)),
      named(result.npus).map(npu => note(`Accuracy of ${npu.platform}: ${npu.accuracy}`)));
}

function latencies() {
  const partsBar = task => bar(Object.entries(task.worst_parts).map(
      ([part, seconds]) => [seconds, PARTS[part][1], `${PARTS[part][0]}: ${milliseconds(seconds)} ms`]),
      Math.max(task.deadline_seconds, task.worst_latency_seconds));
  return section("tasks", "Tasks", note("Times are in milliseconds. A bar is the worst latency, and its full width is the deadline."),
      legend(Object.values(PARTS)), table(tasks, [
        column("Task", "name"), column("Priority", "priority"), column("Releases", "releases", whole), column("Missed", "missed", whole),
        column("Alone", "alone_seconds", milliseconds), column("Mean", "mean_latency_seconds", milliseconds),
        column("Worst", "worst_latency_seconds", milliseconds), column("Deadline", "deadline_seconds", milliseconds),
        {title: "Where the worst went", isText: true, value: task => task.worst_latency_seconds / task.deadline_seconds, show: partsBar},
        {title: "Operators on the CPU", value: task => task.cpu_operators.join(", ")}]));
}

/** Its times count from `origin`, in microseconds. */
function schedule(id, title, flat, isFromStart, remark) {
  const slices = Array.from({length: flat.length / 4}, (_, n) => flat.slice(4 * n, 4 * n + 4));
  if (!slices.length) return [];
  const origin = isFromStart ? 0 : Math.floor(least(slices.filter(slice => slice[3] >= 0).map(slice => slice[0])));
  const pick = (isWanted, index) => slices.filter(([, , task, part]) => isWanted(tasks[task], PART_KEYS[part]))
      .map(slice => [slice[0] - origin, slice[1] - origin, slice[index]]);
  const nameOf = task => tasks[task].name;
  const byPart = {colourOf: part => PARTS[PART_KEYS[part]][1], nameOf: part => PART_KEYS[part], describe: part => PARTS[PART_KEYS[part]][0]};
  const misses = pick((_, part) => !part, 2);
  const rows = [
    ...misses.length ? [{name: "missed deadlines", slices: misses, look: {colourOf: () => PALETTE[2], nameOf, describe: nameOf}}] : [],
    ...Object.keys(result.npus).map(name => ({name: `NPU ${name}`, slices: pick((task, part) => part === "npu" && task.on === name, 2)})),
    ...Object.keys(result.cpus).map(name => ({name: `CPU ${name}`, slices: pick((task, part) => part === "cpu" && result.npus[task.on].cpu === name, 2)})),
    ...tasks.map(own => ({name: own.name, slices: pick((task, part) => part && task === own, 3), look: byPart}))];
  const taskColour = task => PALETTE[(1 + 2 * task) % PALETTE.length];
  const view = timeline(rows, most(slices.map(slice => slice[1])) - origin, {colourOf: taskColour, nameOf, describe: nameOf});
  const showMiss = () => {
    const [time, , task] = misses[0], deadline = 1e6 * tasks[task].deadline_seconds;
    view.show(time - 1.5 * deadline, time + deadline / 2);
  };
  return section(id, title, note(`In microseconds${origin ? `, from ${whole(origin)}` : ""}. Scroll to zoom, drag to move, and double-click to see all. ${remark}`),
      note("The rows of the NPUs and CPUs are coloured by task, and each task's own row as in the table above."),
      legend(tasks.map((task, n) => [task.name, taskColour(n)])),
      misses.length ? html("button", {onclick: showMiss}, "Show the first miss") : [], view.canvas);
}

function loads() {
  const units = [...named(result.npus).map(npu => ({...npu, name: `NPU ${npu.name}`, what: `${npu.npu} on ${npu.platform}`})),
                 ...named(result.cpus).map(cpu => ({...cpu, name: `CPU ${cpu.name}`, what: cpu.model}))];
  return section("units", "NPUs and CPUs", table(units, [column("Unit", "name"), column("", "what"),
      column("MHz", "clock_hz", hertz => digits(hertz / 1e6)), column("Demand", "demand", percent), column("Load", "load", percent), loadColumn]));
}

function memories() {
  const usersBar = memory => bar(Object.entries(memory.users).map(
      ([user, bytes], n) => [bytes, PALETTE[n % PALETTE.length], `${user}: ${whole(bytes)} bytes`]), Math.max(memory.size_bytes, memory.used_bytes));
  return section("memories", "Memories", table(named(result.memories), [column("Memory", "name"), column("Bytes", "used_bytes", whole),
      column("Of", "size_bytes", size => size ? whole(size) : ""), column("Fits", "fits", fits => fits ? "yes" : "no"),
      {title: "Who takes them", value: memory => Object.keys(memory.users).join(", "), show: usersBar},
      column("Read", "read_bytes_per_second", rate), column("Written", "write_bytes_per_second", rate), column("Load", "load", percent), loadColumn]));
}

function streams() {
  const rows = named(result.streams);
  return !rows.length ? [] : section("streams", "Streams", table(rows, [column("Stream", "name"), column("Memory", "memory"),
      column("Needs", "bytes_per_second", rate), column("Gets", "achieved_bytes_per_second", rate),
      column("Keeps its rate", "keeps_rate", keeps => keeps ? "yes" : "no")]));
}

function power() {
  if (result.energy_joules === null) return [];
  const shares = (title, entries) => table(entries.map(([name, joules]) => ({name, joules, load: joules / result.energy_joules || 0})),
      [column(title, "name"), column("Mean power", "joules", milliwatts), column("Share", "load", percent), loadColumn]);
  return section("power", "Power", note(`Awake for ${percent(result.awake_share)} of the time. Figures: ${result.calibration}`),
      result.energy_not_counted.length ? note(`Not counted, for want of a figure: ${result.energy_not_counted.join(", ")}`) : [],
      html("div", {class: "charts"}, shares("Task or stream", [...tasks, ...named(result.streams)].map(user => [user.name, user.energy_joules])),
           shares("Part", Object.entries(result.energy_by_part).filter(([, joules]) => joules))));
}

document.title = `${result.name} - npuemu`;
fill(main, {}, [html("h1", {}, result.name), note(result.description), verdict(), latencies(),
    schedule("schedule", "Schedule", data.start, true, data.is_whole ? "" : "Only its start is kept."),
    schedule("miss", "Around the first miss", data.around_first_miss, false, ""), loads(), memories(), streams(), power()]);

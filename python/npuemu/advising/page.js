const milliseconds = seconds => `${(1e3 * seconds).toFixed(3)} ms`;
const change = share => `${share > 0 ? "+" : "−"}${percent(Math.abs(share))}`;
const longest = most([data.latency_seconds, ...data.advice.map(advice => advice.latency_seconds)]);
const bar = (seconds, colour) => html("div", {class: "bar"}, html("span", {style: `width:${100 * seconds / longest}%;background:${colour}`}));

function ranking(id, title, explanation, ranked, colour) {
  if (!ranked.length) return [];
  const facts = advice => [milliseconds(advice.latency_seconds),
    advice.kind === "channels" && data.macs && `MACs ${change(advice.macs / data.macs - 1)}`,
    advice.energy_joules && data.energy_joules && `energy ${change(advice.energy_joules / data.energy_joules - 1)}`,
    ...Object.entries(advice.memories).map(([name, bytes]) => `${whole(bytes)} bytes of ${name}`)].filter(Boolean).join(", ");
  return section(id, title, note(explanation), ranked.map(advice => html("div", {class: "cards"}, card(change(-advice.saving),
      html("p", {}, advice.title), bar(advice.latency_seconds, colour), note(facts(advice)), html("code", {}, advice.command)))));
}

document.title = `Advice for ${data.model}: npuemu`;
fill(main, {}, [
  html("header", {}, html("h1", {}, `Advice for ${data.model}`), note(`${data.npu} on ${data.platform}. Accuracy: ${data.accuracy}`),
      data.energy_joules ? note(`Energy: ${data.calibration}. Not counted: ${data.energy_not_counted.join(", ") || "nothing"}.`) : [],
      html("div", {class: "cards"}, card(milliseconds(data.latency_seconds), html("p", {}, "as it is"), bar(data.latency_seconds, PALETTE[8]))),
      data.overflow ? html("div", {class: "finding"}, `It does not fit: ${data.overflow}. So whatever fits is listed, even if it is slower.`) : [],
      data.not_tried ? note(data.not_tried) : [],
      data.advice.length ? [] : note("Nothing that was tried both fits and helps.")),
  ranking("same", "With the same outputs", "Each was measured by running its command, and fits this chip. Savings do not add up.",
      data.advice.filter(advice => advice.keeps_outputs), PALETTE[4]),
  ranking("other", "With another network", "These were measured on changed copies of the model, which are fit only to be timed.",
      data.advice.filter(advice => !advice.keeps_outputs), PALETTE[3]),
  data.cpu_operators.length ? section("operators", "Operators on the CPU", table(data.cpu_operators, [
    {title: "layer", value: row => row.name}, {title: "kind", value: row => row.kind},
    {title: "time", value: row => row.seconds, show: row => milliseconds(row.seconds)},
    {title: "share", value: row => row.seconds, show: row => percent(row.seconds / data.latency_seconds)},
    {title: "Vela's reason", value: row => row.reason}])) : [],
  data.not_offered.length ? section("tried", "Tried, but not offered", table(data.not_offered, [
    {title: "change", value: row => row.title}, {title: "why not", value: row => row.reason}])) : []]);

// The report's section on energy, area and price. It is empty unless the run has figures.

function withPrefix(value, unit) {
  const step = value ? Math.min(Math.max(Math.floor(-Math.log10(value / 999.5) / 3), 0), 4) : 0, scaled = value * 1000 ** step;
  return `${scaled >= 999.5 ? whole(scaled) : scaled.toPrecision(3)} ${["", "m", "µ", "n", "p"][step]}${unit}`;
}
const joules = value => withPrefix(value, "J");
const lifeText = hours => hours < 48 ? `${hours.toFixed(1)} hours`
                        : hours < 24 * 730 ? `${(hours / 24).toFixed(1)} days` : `${(hours / 24 / 365.25).toFixed(1)} years`;

/** Gives a bar for any parts of the profile's energy, in the colours that the whole has for them. */
function energyBars(energy) {
  const names = Object.keys(energy.parts_joules).filter(name => energy.parts_joules[name]);
  const colourOf = name => PALETTE[names.indexOf(name) % PALETTE.length];
  const bar = (parts, scale) => html("div", {class: "bar"}, names.filter(name => parts[name]).map(name => html("span", {
    style: `width:${100 * parts[name] / scale}%;background:${colourOf(name)}`, ...tipped(() => `${name}: ${joules(parts[name])}`)})));
  const key = legend(names.map(name => [
    `${name} ${joules(energy.parts_joules[name])}, ${percent(energy.parts_joules[name] / energy.joules)}`, colourOf(name)]));
  return {bar, key};
}

function energyCards({joules: once, not_counted: missing, at_rate: duty}) {
  const least = missing.length ? "at least " : "";
  const cards = [once === null ? card("unknown", "energy") : card(joules(once), `${least}for an inference`)];
  if (!duty) return cards;
  const rate = `at ${duty.rate_hz} a second`;
  if (duty.busy_share > 1) return [...cards, card("too slow", `${rate}, it takes ${percent(duty.busy_share)} of the time`)];
  if (duty.mean_power_watts !== null) cards.push(card(withPrefix(duty.mean_power_watts, "W"), `${least}mean power ${rate}`));
  if (duty.battery_life_hours !== null) cards.push(card(lifeText(duty.battery_life_hours), `${least && "at most "}battery life`));
  return cards;
}

function totalCard(title, sum, unit) {
  if (!sum) return [];
  const short = value => +value.toPrecision(6);
  if (sum.total === null) return card("none", `${title}: there is no figure for ${sum.missing.join(", ")}`);
  return card(`${short(sum.total)} ${unit}`, `${title}: ${Object.entries(sum.parts).map(([name, part]) => `${name} ${short(part)}`).join(", ")}`);
}

function energySection(profile, layers) {
  const {figures, energy, area_mm2: area, price} = profile;
  if (!figures) return [];
  const children = [html("div", {class: "finding"}, html("b", {}, figures.name), ", ", figures.calibration),
    html("div", {class: "cards"}, energy ? energyCards(energy) : [], totalCard("area", area, "mm²"), totalCard("price", price, price?.currency))];
  if (energy?.not_counted.length) children.push(note(`Not counted, for lack of a figure: ${energy.not_counted.join(", ")}.`));
  if (energy?.joules) {
    const {bar, key} = energyBars(energy), largest = most(layers.map(layer => layer.energy_joules));
    children.push(bar(energy.parts_joules, energy.joules), key, table(layers, [
      {title: "#", value: layer => layer.index},
      {title: "layer", value: layer => layer.name},
      {title: "energy", value: layer => layer.energy_joules, show: layer => layer.energy_joules === null ? "" : joules(layer.energy_joules)},
      {title: "share", value: layer => layer.energy_joules / energy.joules, show: layer => percent(layer.energy_joules / energy.joules)},
      {title: "by part", isText: true, value: layer => layer.energy_joules, show: layer => bar(layer.energy_parts_joules, largest)},
    ]));
  }
  return section("energy", "Energy, area and price", ...children);
}

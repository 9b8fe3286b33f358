"use strict";
// What the report and the sweep's page share. Users' text only ever becomes text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
const PALETTE = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#8fd3b6", "#cc79a7", "#8c6bb1", "#8a8f98",
                 "#b2b200", "#a6761d"];

const whole = new Intl.NumberFormat("en", {maximumFractionDigits: 0}).format;
const brief = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3}).format;
const percent = share => `${(100 * share).toFixed(1)}%`;
const sum = values => values.reduce((a, b) => a + b, 0);
const most = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = text => html("p", {class: "note"}, text);
const section = (id, title, ...children) => html("section", {id}, html("h2", {}, title), ...children);
const card = (value, ...label) => html("div", {class: "card"}, html("strong", {}, value), ...label);
const legend = entries => html("div", {class: "legend"},
    entries.map(([name, colour]) => html("span", {}, html("i", {style: `background:${colour}`}), name)));

function showTip(event, text) {
  const tip = document.getElementById("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}
const tipped = text => ({onpointermove: event => showTip(event, text()), onpointerleave: event => showTip(event, "")});

/** Round values within a range, about `count` of them. */
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough), first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, n) => (first + n) * step);
}

/** Maps values to pixels. `names` makes it an axis of categories, whose values are their indices. A linear one begins at `start`. */
function axis({values, log, names, start = 0}, from, to) {
  const scale = log ? Math.log10 : value => value;
  const low = names ? -0.5 : log ? scale(least(values)) - 0.15 : start;
  const high = names ? names.length - 0.5 : log ? scale(most(values)) + 0.15 : most(values) * 1.05 || 1;
  const decades = () => Array.from({length: Math.ceil(high) - Math.floor(low) + 1}, (_, n) => 10 ** (Math.floor(low) + n))
      .flatMap(decade => high - low < 3 ? [decade, 2 * decade, 5 * decade] : [decade])
      .filter(value => scale(value) >= low && scale(value) <= high);
  return {
    at: value => from + (to - from) * (scale(value) - low) / (high - low),
    ticks: names ? names.map((_, n) => n) : log ? decades() : ticks(low, high, 6),
    text: value => names ? names[value] : brief(value),
    range: log ? [10 ** low, 10 ** high] : [low, high],
  };
}

/** `draw(x, y)` returns the marks. */
function chart(horizontal, vertical, draw) {
  const width = 600, height = 340, left = 58, bottom = height - 44;
  const x = axis(horizontal, left, width - 14), y = axis(vertical, bottom, 12);
  const grid = (x1, x2, y1, y2) => svg("line", {x1, x2, y1, y2, stroke: "var(--line)"});
  // Names that would touch their neighbours take turns on two lines.
  const isCrowded = horizontal.names?.some(name => 7 * name.length > x.at(1) - x.at(0));
  return svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${vertical.label} by ${horizontal.label}`},
      x.ticks.flatMap(tick => [grid(x.at(tick), x.at(tick), 12, bottom),
                               svg("text", {x: x.at(tick), y: bottom + (isCrowded && tick % 2 ? 26 : 14), "text-anchor": "middle"},
                                   x.text(tick))]),
      y.ticks.flatMap(tick => [grid(left, width - 14, y.at(tick), y.at(tick)),
                               svg("text", {x: left - 6, y: y.at(tick) + 4, "text-anchor": "end"}, y.text(tick))]),
      svg("text", {x: (left + width) / 2, y: height - 4, "text-anchor": "middle"}, horizontal.label),
      svg("text", {transform: `translate(12 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle"}, vertical.label),
      draw(x, y));
}

const polyline = (points, stroke, more = {}) =>
    svg("polyline", {points: points.join(" "), fill: "none", stroke, "stroke-width": 1.6, ...more});

/** Each column has a `title` and a `value(row)` to sort by, and may have a `show(row)`. Rows appear a page at a time. */
function table(rows, columns, onRow) {
  const PAGE = 200, body = html("tbody");
  let order = rows.slice(), shown = PAGE;
  const isNumber = column => !column.isText && rows.some(row => typeof column.value(row) === "number");
  const classes = columns.map(column => isNumber(column) ? "number" : "");
  const filter = html("input", {type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: () => render()});
  const more = html("button", {onclick: () => render(shown += 5 * PAGE)});

  function render() {
    const wanted = filter.value.toLowerCase();
    const kept = order.filter(row => columns.some(column => String(column.value(row)).toLowerCase().includes(wanted)));
    body.replaceChildren(...kept.slice(0, shown).map(row => html("tr", onRow ? {onclick: () => onRow(row)} : {},
        columns.map((column, n) => html("td", {class: classes[n], title: column.value(row) ?? ""},
                                        (column.show ?? column.value)(row) ?? "")))));
    more.hidden = kept.length <= shown;
    more.textContent = `Show more of ${whole(kept.length)}`;
  }

  const headings = columns.map((column, n) => html("th", {class: classes[n]}, html("button", {onclick: () => {
    const before = headings[n].getAttribute("aria-sort"), rises = before ? before === "descending" : !classes[n];
    headings.forEach(heading => heading.removeAttribute("aria-sort"));
    headings[n].setAttribute("aria-sort", rises ? "ascending" : "descending");
    const key = row => column.value(row) ?? -Infinity;
    order.sort((a, b) => (rises ? 1 : -1) * ((key(a) > key(b)) - (key(a) < key(b))));
    render();
  }}, column.title)));
  render();
  return html("div", {}, filter, html("div", {class: "scroll"}, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)), more);
}

// Bar charts of net savings, made of plain boxes so that they follow the page's size and colours.

import { el, figure, percent, table } from "./dom.js";

const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const MOST_LABELS = 4;

// An axis that holds zero and every value. `place` gives a value's distance along it, from 0 to 1.
function axis(values, rounded) {
  let [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = Math.max((high - low) / 4, 1);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
  if (rounded) [low, high] = [Math.floor(low / step) * step, Math.ceil(high / step) * step];
  if (low === high) high = step;
  const ticks = Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, i) => low + i * step);
  return { ticks, place: (value) => (value - low) / (high - low) };
}

function bar(value, { place }, [edge, extent]) {
  const style = { [edge]: percent(place(Math.min(value, 0))), [extent]: percent(Math.abs(place(value) - place(0))) };
  return value !== 0 && el("div", { class: value < 0 ? "bar loss" : "bar", style });
}

export function overTime(bars, stepHours) {
  const days = { month: "short", day: "numeric", timeZone: "UTC", year: stepHours > 24 ? "2-digit" : undefined };
  const format = new Intl.DateTimeFormat([], stepHours === 1 ? { hour: "2-digit", minute: "2-digit" } : days);
  const points = bars.map((b) => ({ ...b, label: format.format(b.start), net: b.saved - b.expanded }));
  const scale = axis(points.map((point) => point.net), true);
  const every = Math.ceil(points.length / MOST_LABELS);
  const grid = scale.ticks.map((tick) =>
    el("div", { class: tick ? "tick" : "tick zero", style: { bottom: percent(scale.place(tick)) } }, el("span", {}, brief.format(tick))),
  );
  const columns = points.map((point, index) =>
    el(
      "div",
      { class: "column", title: `${point.label}: ${figure(point.net)} net, after ${figure(point.expanded)} expanded` },
      bar(point.net, scale, ["bottom", "height"]),
      (points.length - 1 - index) % every === 0 && el("span", {}, point.label),
    ),
  );
  const figures = table(
    [
      ["From", (point) => point.label],
      ["Folded away", (point) => figure(point.saved), "number"],
      ["Expanded", (point) => figure(point.expanded), "number"],
      ["Net saved", (point) => figure(point.net), "number"],
    ],
    points,
  );
  return [
    el("div", { class: "columns", role: "img", "aria-label": "Net tokens saved over time. The figures follow." }, grid, columns),
    el("details", {}, el("summary", { "data-key": "figures" }, "Figures"), figures),
  ];
}

export function byName(rows, field) {
  const scale = axis(rows.map((row) => row.net_tokens), false);
  const line = (row) =>
    el(
      "li",
      { title: `${figure(row.tokens_before)} before, ${figure(row.tokens_after)} after, ${figure(row.expanded_tokens)} expanded` },
      el("span", {}, row[field]),
      el("div", { class: "track" }, bar(row.net_tokens, scale, ["left", "width"])),
      el("span", { class: "number" }, figure(row.net_tokens)),
    );
  return el("ul", { class: "rows", "data-by": field }, rows.map(line));
}

// One fold: the original beside the view that was given, with what the view left out marked.

import { ask, el, failure, figure, note, percent, plural, when } from "./dom.js";
import { Pane } from "./pane.js";
import { Rows, bisect, literal, parts } from "./text.js";

const MAP_CELLS = 400;

export async function foldPage(main, seq, signal) {
  const pending = ask("original", { seq }, signal).catch((error) => error);
  const fold = JSON.parse(await ask("fold", { seq }, signal));
  const whole = await pending;
  if (signal.aborted) return;

  const [original, view] = [new Pane("Original"), new Pane("View")];
  const rows = new Rows(whole instanceof Error ? "" : whole);
  const finder = new Finder(original, view, fold.omitted !== null);
  const toLine = el("input", { type: "number", min: 1, onchange: () => original.show(rows.starts[rows.atLine(Number(toLine.value))]) });
  const caption = title("Original", whole instanceof Error ? whole.message : facts(fold, rows));
  const strip = fold.omitted?.length > 0 && map(rows, fold.omitted, (offset) => original.show(offset));
  main.replaceChildren(
    heading(fold),
    el("div", { class: "tools", role: "search" }, finder.controls, el("label", { class: "last" }, "Go to line ", toLine)),
    el(
      "div",
      { class: "sides" },
      el("section", { class: "card side" }, caption, strip, original.node),
      el("section", { class: "card side" }, title("View", `${plural(fold.after, "token")} · ${fold.is_masked ? "made again from the masked original" : "as it was given"}`), view.node),
    ),
  );
  original.load(rows, fold.omitted ?? []);
  view.load(new Rows(fold.view), fold.gaps, ([, , target]) => original.show(target));
  main.focus();
  addEventListener("keydown", (event) => shortcut(event, finder.input), { signal });
}

const title = (name, ...detail) => el("h2", {}, name, " ", el("span", { class: "note" }, ...detail));

function facts({ whole, omitted, has_colours }, rows) {
  const share = omitted?.reduce((sum, [start, end]) => sum + end - start, 0) / rows.text.length;
  const folded = share < 0.01 ? "under 1%" : `${Math.floor(100 * share)}%`;
  const marks = !omitted ? "which parts were folded is unknown" : share ? `${folded} folded` : "nothing folded";
  return [plural(whole, "token"), plural(rows.lineCount, "line"), marks, has_colours && "colour codes hidden"].filter(Boolean).join(" · ");
}

function shortcut(event, search) {
  if (event.target.matches("input[type=search], input[type=number]")) return;
  if (event.key === "Escape") location.hash = "#/";
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
  }
}

function heading(fold) {
  const cut = fold.before !== fold.whole && `the client would have delivered ${plural(fold.before, "token")}`;
  const baseline = fold.action === "paste" ? "pasted, so nothing was saved" : cut;
  const details = [fold.kind, `through ${fold.source}`, when(fold.moment), fold.original, fold.group && `group ${fold.group}`, baseline];
  return el(
    "div",
    { class: "heading" },
    el("a", { href: "#/" }, "← All folds"),
    el("h1", {}, fold.command || "Fold"),
    failure(fold),
    note(details.filter(Boolean).join(" · ")),
  );
}

// The whole original as a strip, with a stroke wherever something was shown. "Go to line" is its keyboard form.
function map(rows, omitted, goTo) {
  const cells = Math.min(MAP_CELLS, rows.length);
  const edge = (cell) => rows.starts[Math.floor((cell * rows.length) / cells)];
  const firstShown = (cell) => {
    for (const [start, end, zone] of parts(edge(cell), edge(cell + 1), omitted)) {
      if (!zone && /[^\s,]/.test(rows.text.slice(start, end))) return start;
    }
  };
  const strokes = Array.from({ length: cells }, (_, cell) => {
    const style = { left: percent(cell / cells), width: percent(1 / cells) };
    return firstShown(cell) !== undefined && el("i", { style });
  });
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const cell = Math.floor(((event.clientX - box.left) / box.width) * cells);
    goTo(firstShown(cell) ?? edge(cell));
  };
  return el("div", { class: "map", "aria-hidden": "true", title: "The whole original: click to go there", onclick }, strokes);
}

class Finder {
  constructor(original, view, hasMarks) {
    Object.assign(this, { original, view, hits: [], summary: "" });
    const onkeydown = (event) => event.key === "Enter" && this.#step(event.shiftKey ? -1 : 1);
    const oninput = () => this.search();
    const placeholder = "Search the original ( / )";
    this.input = el("input", { type: "search", maxlength: 200, "aria-label": "Search", placeholder, oninput, onkeydown });
    this.onlyFolded = el("input", { type: "checkbox", disabled: !hasMarks, oninput });
    this.status = el("span", { class: "note", role: "status" });
    this.controls = [
      this.input,
      el("button", { type: "button", onclick: () => this.#step(-1) }, "Previous"),
      el("button", { type: "button", onclick: () => this.#step(1) }, "Next"),
      el("label", {}, this.onlyFolded, " Folded lines only"),
      this.status,
    ];
  }

  search() {
    const search = literal(this.input.value);
    const { rows, zones } = this.original;
    const { all, inside: hidden } = search ? rows.find(search, zones) : { all: [], inside: [] };
    this.hits = this.onlyFolded.checked ? hidden : all;
    this.summary = this.onlyFolded.checked || !hidden.length ? "" : `, ${figure(hidden.length)} in folded lines`;
    this.status.textContent = this.hits.length ? this.#position(0) : search ? "No match" : ""; // first: it may resize the panes
    this.original.highlight(search, this.hits[0]);
    this.view.highlight(search);
  }

  #step(direction) {
    const { hits } = this;
    if (!hits.length) return;
    const here = this.original.current ?? -1;
    const next = direction > 0 ? bisect(hits.length, (i) => hits[i] <= here) : bisect(hits.length, (i) => hits[i] < here) - 1;
    const index = (next + hits.length) % hits.length;
    this.status.textContent = this.#position(index);
    this.original.show(hits[index]);
  }

  #position(index) {
    return `${figure(index + 1)} of ${figure(this.hits.length)}${this.summary}`;
  }
}

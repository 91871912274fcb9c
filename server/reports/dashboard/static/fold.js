// One fold: the original beside the view that was given, with the folded lines marked.

import { ask, el, figure, note, percent, plural, when } from "./dom.js";
import { Pane } from "./pane.js";
import { Rows, bisect, literal } from "./text.js";

const MAP_CELLS = 400;

export async function foldPage(main, seq, signal) {
  const fetchText = (pointer = "") => ask("original", { seq, pointer }, signal).catch((error) => error);
  const pending = fetchText();
  const fold = JSON.parse(await ask("fold", { seq }, signal));
  const whole = await pending;
  if (signal.aborted) return;

  const [original, view] = [new Original(fold, whole, () => finder.search()), new Pane("View")];
  const finder = new Finder(original, view);
  const open = async ({ lines, pointer }) => (pointer ? original.showPart(pointer, await fetchText(pointer)) : original.goTo(lines[0][0]));
  const gaps = new Map(fold.gaps.map((gap) => [gap.line, { class: "gap", action: () => open(gap) }]));
  view.load(new Rows(fold.view), (line) => gaps.get(line) ?? {});

  const toLine = el("input", { type: "number", min: 1, onchange: () => original.goTo(Number(toLine.value)) });
  main.replaceChildren(
    heading(fold),
    el("div", { class: "tools", role: "search" }, finder.controls, el("label", { class: "last" }, "Go to line ", toLine)),
    el(
      "div",
      { class: "sides" },
      el("section", { class: "card side" }, original.caption, original.pane.node),
      el("section", { class: "card side" }, title("View", `${plural(fold.after, "token")} · as it was given`), view.node),
    ),
  );
  main.focus();
  addEventListener("keydown", (event) => shortcut(event, finder.input), { signal });
}

const title = (name, ...detail) => el("h2", {}, name, " ", el("span", { class: "note" }, ...detail));

// The left side: the whole original, or the part that a JSON gap points to. Either may be an Error.
class Original {
  constructor(fold, whole, onSwap) {
    Object.assign(this, { fold, whole, onSwap, pane: new Pane("Original"), caption: el("div") });
    this.#showWhole();
  }

  goTo(line) {
    if (this.isPart) this.#goBack();
    this.pane.show(this.pane.rows.atLine(line));
  }

  showPart(pointer, text) {
    this.#load(text, [[1, Infinity]], true);
    const back = el("button", { type: "button", onclick: () => (this.#goBack(), this.pane.node.focus()) }, "Show all");
    this.caption.replaceChildren(title("Original", text instanceof Error ? text.message : `the part at ${pointer}`, " ", back));
    this.onSwap();
  }

  #goBack() {
    this.#showWhole();
    this.onSwap();
  }

  #showWhole() {
    const { fold, whole } = this;
    this.#load(whole, fold.gaps.flatMap((gap) => gap.lines), false);
    const count = this.folded.reduce((sum, flag) => sum + flag, 0);
    const marks = count ? `${figure(count)} folded` : fold.gaps.length ? "choose a gap to see its part" : "no lines folded";
    const facts = `${plural(fold.whole, "token")} · ${plural(this.pane.rows.lineCount, "line")} · ${marks}`;
    this.caption.replaceChildren(title("Original", whole instanceof Error ? whole.message : facts));
    if (count) this.caption.append(map(this.folded, (line) => this.goTo(line)));
  }

  #load(text, ranges, isPart) {
    const rows = new Rows(text instanceof Error ? "" : text);
    const folded = new Uint8Array(rows.lineCount + 1);
    for (const [first, last] of ranges) folded.fill(1, first, last + 1);
    Object.assign(this, { folded, isPart });
    this.pane.load(rows, (line) => ({ class: folded[line] ? "folded" : "" }));
  }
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
  const facts = [fold.kind, `through ${fold.source}`, when(fold.moment), fold.original, fold.group && `group ${fold.group}`, baseline];
  return el(
    "div",
    { class: "heading" },
    el("a", { href: "#/" }, "← All folds"),
    el("h1", {}, fold.command || "Fold"),
    note(facts.filter(Boolean).join(" · ")),
  );
}

// The whole original as a strip, with a stroke wherever a line was shown. "Go to line" is its keyboard form.
function map(folded, goTo) {
  const lines = folded.length - 1;
  const cells = Math.min(MAP_CELLS, lines);
  const edge = (cell) => 1 + Math.floor((cell * lines) / cells);
  const strokes = Array.from({ length: cells }, (_, cell) => {
    const style = { left: percent(cell / cells), width: percent(1 / cells) };
    return folded.subarray(edge(cell), edge(cell + 1)).includes(0) && el("i", { style });
  });
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const cell = Math.floor(((event.clientX - box.left) / box.width) * cells);
    goTo(edge(cell) + Math.max(folded.subarray(edge(cell), edge(cell + 1)).indexOf(0), 0));
  };
  return el("div", { class: "map", "aria-hidden": "true", title: "The whole original: click to go there", onclick }, strokes);
}

class Finder {
  constructor(original, view) {
    Object.assign(this, { original, view, hits: [], summary: "" });
    const onkeydown = (event) => event.key === "Enter" && this.#step(event.shiftKey ? -1 : 1);
    const oninput = () => this.search();
    const placeholder = "Search the original ( / )";
    this.input = el("input", { type: "search", maxlength: 200, "aria-label": "Search", placeholder, oninput, onkeydown });
    this.onlyFolded = el("input", { type: "checkbox", oninput });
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
    const { rows } = this.original.pane;
    const all = search ? rows.find(search) : [];
    const hidden = all.filter((row) => this.original.folded[rows.lines[row]]);
    this.hits = this.onlyFolded.checked ? hidden : all;
    this.summary = this.onlyFolded.checked || !hidden.length ? "" : `, ${figure(hidden.length)} in folded lines`;
    this.original.pane.highlight(search, this.hits[0]);
    this.view.highlight(search);
    this.status.textContent = this.hits.length ? this.#position(0) : search ? "No match" : "";
  }

  #step(direction) {
    const { hits } = this;
    if (!hits.length) return;
    const here = this.original.pane.current ?? -1;
    const next = direction > 0 ? bisect(hits.length, (i) => hits[i] <= here) : bisect(hits.length, (i) => hits[i] < here) - 1;
    const index = (next + hits.length) % hits.length;
    this.original.pane.show(hits[index]);
    this.status.textContent = this.#position(index);
  }

  #position(index) {
    return `${figure(index + 1)} of ${figure(this.hits.length)}${this.summary}`;
  }
}

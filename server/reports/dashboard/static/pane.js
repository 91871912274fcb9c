// Shows a text of any size by drawing only the rows around the reader's place.
// Empty space stands for the others, so that the scrollbar spans them all.

import { el } from "./dom.js";
import { parts } from "./text.js";

const WINDOW = 300; // rows
const STRIDE = 60; // rows scrolled before the window moves
const TALLEST = 8_000_000; // pixels; browsers lay out nothing much taller

export class Pane {
  constructor(label) {
    const listeners = { onscroll: () => this.#follow(), onkeydown: (event) => this.#jump(event) };
    this.node = el("div", { class: "pane", tabindex: 0, role: "region", "aria-label": label, ...listeners });
  }

  // `zones` are spans of the text, in order, which are shaded. With `choose(zone)`, they are buttons.
  // The pane must be on the page already.
  load(rows, zones, choose) {
    Object.assign(this, { rows, zones, choose, current: null, search: null, rowHeight: 0 });
    this.node.style.setProperty("--digits", String(rows.lineCount).length);
    this.#place(0, 0);
  }

  // Brings a place in the text into sight and marks its row.
  show(offset) {
    this.current = offset;
    this.#draw(this.#firstFor(this.rows.atOffset(offset)));
    // A wrapped row can be taller than the pane.
    const target = this.node.querySelector(".here") ?? this.node.querySelector(".current");
    this.node.scrollTop = (target?.offsetTop ?? 0) - this.node.clientHeight / 3;
  }

  // Goes to `offset` if there is one, and otherwise stays in place.
  highlight(search, offset) {
    [this.search, this.current] = [search, null];
    if (offset === undefined) this.#place(...this.#top());
    else this.show(offset);
  }

  // The first row in sight, and how far it is from the pane's top.
  #top() {
    const drawn = [...this.node.children];
    const { scrollTop, scrollHeight, clientHeight } = this.node;
    if (drawn.length && (scrollTop < drawn[0].offsetTop || scrollTop > drawn.at(-1).offsetTop + drawn.at(-1).offsetHeight)) {
      return [Math.round((scrollTop / (scrollHeight - clientHeight)) * (this.rows.length - 1)), 0];
    }
    const index = Math.max(drawn.findLastIndex((row) => row.offsetTop <= this.node.scrollTop), 0);
    return [this.first + index, (drawn[index]?.offsetTop ?? 0) - this.node.scrollTop];
  }

  #firstFor(row) {
    return Math.max(Math.min(row - WINDOW / 3, this.rows.length - WINDOW), 0);
  }

  #place(row, offset) {
    this.#draw(this.#firstFor(row));
    this.node.scrollTop = (this.node.children[row - this.first]?.offsetTop ?? 0) - offset;
  }

  #follow() {
    const [row, offset] = this.#top();
    const wanted = this.#firstFor(row);
    const reachesEnd = wanted === 0 || wanted + WINDOW === this.rows.length;
    if (Math.abs(wanted - this.first) >= (reachesEnd ? 1 : STRIDE)) this.#place(row, offset);
  }

  #jump(event) {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    this.#place(event.key === "Home" ? 0 : this.rows.length - 1, 0);
  }

  #draw(first) {
    const focused = this.node.contains(document.activeElement) && document.activeElement.dataset.start;
    const length = Math.min(WINDOW, this.rows.length - first);
    this.first = first;
    this.node.replaceChildren(...Array.from({ length }, (_, index) => this.#row(first + index)));
    const last = this.node.lastChild;
    if (last) this.rowHeight ||= Math.min((last.offsetTop + last.offsetHeight) / length, TALLEST / this.rows.length);
    this.node.style.setProperty("--above", `${Math.round(first * this.rowHeight)}px`);
    this.node.style.setProperty("--below", `${Math.round((this.rows.length - first - length) * this.rowHeight)}px`);
    if (focused) (this.node.querySelector(`[data-start="${focused}"]`) ?? this.node).focus({ preventScroll: true });
  }

  #piece([start, end], isMatch) {
    const text = this.rows.text.slice(start, end);
    const isHere = this.current !== null && start <= this.current && this.current < end;
    return isMatch || isHere ? el(isMatch ? "mark" : "span", { class: isHere && "here" }, text) : text;
  }

  #row(row) {
    const { rows, zones, choose } = this;
    const [start, end] = rows.span(row);
    const cut = [...parts(start, end > start ? end : rows.starts[row + 1], zones)];
    const isWhole = cut.some((part) => part[2]) && cut.every(([from, to, zone]) => zone || /^[\s,]*$/.test(rows.text.slice(from, to)));
    const nodes = cut.map(([from, to, zone]) => {
      const pieces = rows.pieces(from, Math.min(to, end), this.search).map((span, i) => this.#piece(span, i % 2 === 1));
      if (!zone) return pieces;
      if (!choose) return el("span", { class: "omitted" }, pieces);
      // A real button cannot wrap with the line around it.
      const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), choose(zone));
      return el("span", { class: "omitted", role: "button", tabindex: 0, "data-start": from, onclick: () => choose(zone), onkeydown }, pieces);
    });
    const isCurrent = this.current !== null && row === rows.atOffset(this.current);
    const kinds = ["row", isWhole && (choose ? "gap" : "folded"), isCurrent && "current"];
    const line = rows.lines[row] === rows.lines[row - 1] ? "" : rows.lines[row];
    return el("div", { class: kinds.filter(Boolean).join(" "), "data-line": line }, el("span", {}, nodes));
  }
}

// Shows a text of any size by drawing only the rows around the reader's place.

import { el } from "./dom.js";

const WINDOW = 300; // rows
const STRIDE = 60; // rows scrolled before the window moves

export class Pane {
  constructor(label) {
    const listeners = { onscroll: () => this.#follow(), onkeydown: (event) => this.#jump(event) };
    this.node = el("div", { class: "pane", tabindex: 0, role: "region", "aria-label": label, ...listeners });
  }

  // `decorate(line)` may give a `class` for a line, and an `action` that makes it a button.
  load(rows, decorate) {
    Object.assign(this, { rows, decorate, current: null, search: null });
    this.node.style.setProperty("--digits", String(rows.lineCount).length);
    this.#place(0, 0);
  }

  // Brings a row into sight and marks it.
  show(row) {
    this.current = row;
    this.#place(row, this.node.clientHeight / 3);
  }

  // Goes to `row` if there is one, and otherwise stays in place.
  highlight(search, row) {
    [this.search, this.current] = [search, null];
    if (row === undefined) this.#place(...this.#top());
    else this.show(row);
  }

  // The first row in sight, and how far it is from the pane's top.
  #top() {
    const drawn = [...this.node.children];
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
    const focused = this.node.contains(document.activeElement) && document.activeElement.parentNode.dataset.row;
    const length = Math.min(WINDOW, this.rows.length - first);
    this.first = first;
    this.node.replaceChildren(...Array.from({ length }, (_, index) => this.#row(first + index)));
    if (focused) (this.node.querySelector(`[data-row="${focused}"] button`) ?? this.node).focus({ preventScroll: true });
  }

  #row(row) {
    const line = this.rows.lines[row];
    const { class: kind = "", action } = this.decorate(line);
    const pieces = this.rows.pieces(row, this.search).map((piece, index) => (index % 2 ? el("mark", {}, piece) : piece));
    return el(
      "div",
      {
        class: `row ${kind} ${row === this.current ? "current" : ""}`,
        "data-row": row,
        "data-line": line === this.rows.lines[row - 1] ? "" : line,
      },
      action ? el("button", { type: "button", onclick: action }, pieces) : el("span", {}, pieces),
    );
  }
}

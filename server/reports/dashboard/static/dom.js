// Every node on the page is made here, and strings only ever become text nodes.

// Control codes, and marks that reorder text. Tabs and line feeds stay.
const ACTIVE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

export function visible(text) {
  return text.replace(ACTIVE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `\\u${code.toString(16).padStart(4, "0")}`;
  });
}

// A function is a listener, and `style` goes through the object model, which the content policy allows.
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.replace(/^on/, ""), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child !== false && child != null) node.append(child instanceof Node ? child : visible(String(child)));
  }
  return node;
}

export const card = (title, ...children) => el("section", { class: "card" }, el("h2", {}, title), ...children);
export const note = (...children) => el("p", { class: "note" }, ...children);
export const failure = ({ exit_code }) => Boolean(exit_code) && el("span", { class: "status failed" }, `failed, exit ${exit_code}`);

// A column is its title, a function from a row to its cell, and optionally a class.
export function table(columns, rows, style = "") {
  const head = el("tr", {}, columns.map(([title, , kind]) => el("th", { scope: "col", class: kind }, title)));
  const line = (row) => el("tr", {}, columns.map(([title, cell, kind]) => el("td", { class: kind, "data-title": title }, cell(row))));
  return el("div", { class: `scroller ${style}` }, el("table", {}, el("thead", {}, head), el("tbody", {}, rows.map(line))));
}

export const figure = (number) => (number == null ? "unknown" : number.toLocaleString("en-US"));
export const plural = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${100 * share}%`;

export function when(milliseconds) {
  return new Date(milliseconds).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
}

export async function ask(question, parameters, signal) {
  const response = await fetch(`api/${question}?${new URLSearchParams(parameters)}`, { signal }).catch(() => {
    throw new Error("The dashboard has stopped. Run refold dashboard again, and open the new address.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

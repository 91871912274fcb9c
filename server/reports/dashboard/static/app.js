// Chooses the page from the address, and keeps the live ones fresh.

import { boardPage } from "./board.js";
import { ask, el, visible } from "./dom.js";
import { foldPage } from "./fold.js";
import { overviewPage } from "./overview.js";

const LIVE = {
  overview: { draw: overviewPage, everyMs: 5000, title: "Savings" },
  board: { draw: boardPage, everyMs: 1500, title: "Board" },
};

const main = document.querySelector("main");
const [problem, project, period] = ["problem", "project", "period"].map((id) => document.getElementById(id));
let visit = new AbortController();
let lastFold = null;

function report(error) {
  problem.hidden = !error;
  problem.textContent = error ? visible(error.message) : "";
}

// A redraw keeps the keyboard's place and what the reader has opened, by `data-key`.
function redraw(nodes) {
  const focused = document.activeElement.dataset.key;
  const opened = new Set([...main.querySelectorAll("details[open] > summary")].map((node) => node.dataset.key));
  main.replaceChildren(...nodes.filter(Boolean));
  for (const node of main.querySelectorAll("[data-key]")) {
    if (opened.has(node.dataset.key)) node.parentNode.open = true;
    if (node.dataset.key === focused) node.focus({ preventScroll: true });
  }
}

function offerProjects(names) {
  const offered = new Set([...project.options].map((option) => option.value));
  project.append(...names.filter((name) => !offered.has(name)).map((name) => el("option", { value: name }, name)));
}

async function keepFresh(page, signal) {
  let shown = null;
  while (!signal.aborted) {
    try {
      if (shown === null || !document.hidden) {
        const answer = await ask(page, { project: project.value, period: period.value }, signal);
        report(null);
        // Text that is being selected is not pulled away.
        if (shown === null || (answer !== shown && getSelection().isCollapsed)) {
          const data = JSON.parse(answer);
          offerProjects(data.projects ?? []);
          redraw(LIVE[page].draw(data));
          if (lastFold) main.querySelector(`[data-key="fold-${lastFold}"]`)?.focus();
          [shown, lastFold] = [answer, null];
        }
      }
    } catch (error) {
      if (!signal.aborted) report(error);
    }
    await new Promise((resolve) => setTimeout(resolve, LIVE[page].everyMs));
  }
}

function route() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const seq = location.hash.match(/^#\/fold\/(\d+)$/)?.[1];
  const page = seq ? "fold" : location.hash === "#/board" ? "board" : "overview";
  document.body.dataset.page = page;
  document.title = `${LIVE[page]?.title ?? "Fold"} · refold`;
  project.options[0].text = page === "board" ? "This project" : "All projects";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.dataset.page === page ? "page" : null;
  report(null);
  if (!seq) return keepFresh(page, signal);
  lastFold = seq;
  main.replaceChildren();
  foldPage(main, seq, signal).catch((error) => signal.aborted || report(error));
}

addEventListener("hashchange", route);
project.addEventListener("change", route);
period.addEventListener("change", route);
route();

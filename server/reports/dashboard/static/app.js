// Chooses the page from the address, and keeps the live ones fresh.

import { boardPage } from "./board.js";
import { ask, el, visible, when } from "./dom.js";
import { foldPage } from "./fold.js";
import { overviewPage } from "./overview.js";

const LIVE = {
  overview: { draw: overviewPage, everyMs: 5000, title: "Savings" },
  board: { draw: boardPage, everyMs: 1500, title: "Board" },
};

const main = document.querySelector("main");
const [problem, paused, project, period] = ["problem", "paused", "project", "period"].map((id) => document.getElementById(id));
let visit = new AbortController();
let lastFold = null;

// `since` is when the figures on the page were last true, if there are any.
function report(error, since) {
  problem.hidden = !error;
  problem.textContent = error ? visible(error.message) + (since ? ` What is shown is from ${when(since)}.` : "") : "";
  main.classList.toggle("stale", Boolean(since));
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
  let [shown, since] = [null, null];
  while (!signal.aborted) {
    try {
      if (shown === null || !document.hidden) {
        const answer = await ask(page, { project: project.value, period: period.value }, signal);
        report(null);
        // Text that is being selected is not pulled away.
        paused.hidden = shown === null || getSelection().isCollapsed;
        if (paused.hidden) since = Date.now();
        if (paused.hidden && answer !== shown) {
          const data = JSON.parse(answer);
          offerProjects(data.projects ?? []);
          redraw(LIVE[page].draw(data));
          if (lastFold) main.querySelector(`[data-key="fold-${lastFold}"]`)?.focus();
          [shown, lastFold] = [answer, null];
        }
      }
    } catch (error) {
      if (!signal.aborted) report(error, since);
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
  paused.hidden = true;
  main.replaceChildren();
  if (!seq) return keepFresh(page, signal);
  lastFold = seq;
  foldPage(main, seq, signal).catch((error) => signal.aborted || report(error));
}

// The project and the period are kept in the address, so that Back, a reload and a copied link have them.
function choose() {
  history.pushState(null, "", `?${new URLSearchParams({ project: project.value, period: period.value })}${location.hash}`);
  route();
}

function arrive() {
  const chosen = new URLSearchParams(location.search);
  offerProjects([chosen.get("project") ?? ""]);
  for (const select of [project, period]) {
    const options = [...select.options];
    const option = options.find(({ value }) => value === chosen.get(select.id)) ?? options.find((each) => each.defaultSelected);
    select.value = option?.value ?? "";
  }
  route();
}

addEventListener("popstate", arrive);
project.addEventListener("change", choose);
period.addEventListener("change", choose);
document.addEventListener("selectionchange", () => (paused.hidden ||= getSelection().isCollapsed));
arrive();

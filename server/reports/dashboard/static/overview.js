// The savings page.

import { byName, overTime } from "./charts.js";
import { card, el, failure, figure, note, plural, table, when } from "./dom.js";

const USAGE = { input: "uncached input", cache_read: "cache reads", cache_write: "cache writes", output: "output" };
const REASONS = {
  short: "Too short to be worth folding.",
  protected: "It had to stay exact, as a file that is being read must.",
  already: "It held a view already.",
  code: "Source code or prose, which is never folded.",
  binary: "Not plain text.",
  structured: "A structured result, which a program may parse.",
  secret: "It held secrets, which are never stored.",
  "too-large": "Too large to fold.",
  "no-gain": "A view would not have been smaller.",
  error: "refold failed, and let the original through. See refold doctor.",
  off: "Folding was switched off.",
  redirected: "It went to a terminal, a file or a pipe, not to an agent.",
  endless: "The command watches or serves, so its output never ends.",
  background: "The command ran in the background.",
  "work-limit": "The proxy had too much to fold in one request.",
  "cache-break": "The proxy could not send its earlier views again.",
};

export function overviewPage({ savings, bars, step_hours, folds, has_folded }) {
  if (!has_folded) return [welcome(), passedThrough(savings.pass_throughs), apart(savings)];
  const each = step_hours === 1 ? "hour" : step_hours === 24 ? "day (UTC)" : `${step_hours / 24} days`;
  const orNothing = (rows, field) => (rows.length ? byName(rows, field) : note("Nothing in this period."));
  return [
    el("h1", { class: "unseen" }, "Savings"),
    tiles(savings),
    el(
      "div",
      { class: "grid charts" },
      card(`Net saved each ${each}`, overTime(bars, step_hours)),
      card("By source", orNothing(savings.by_source, "source")),
      card("By kind", orNothing(savings.by_kind, "kind")),
    ),
    el(
      "div",
      { class: "grid lists" },
      card("Recent folds", recent(folds)),
      el("div", { class: "stack" }, mostExpanded(savings.most_expanded), passedThrough(savings.pass_throughs), apart(savings)),
    ),
  ];
}

function welcome() {
  const step = (text, command) => el("li", {}, text, el("pre", {}, command));
  return el(
    "section",
    { class: "card welcome" },
    el("h1", {}, "Nothing folded yet"),
    el("p", {}, "Each fold will appear here with its original, and with what it saved. This page updates by itself."),
    el(
      "ol",
      {},
      step("Fold the output of a noisy command:", "refold run -- pytest -v"),
      step("Connect your coding agent (refold init --help lists the clients):", "refold init claude-code"),
      step("If an agent is running and nothing appears:", "refold doctor"),
    ),
  );
}

function tiles(savings) {
  const tile = (title, value, detail, kind = "") =>
    el("div", { class: `card tile ${kind}` }, el("h2", {}, title), el("strong", {}, figure(value)), note(detail));
  return el(
    "div",
    { class: "tiles" },
    tile("Net saved", savings.net_tokens, `tokens of context, ${savings.counting}`, savings.net_tokens < 0 ? "net loss" : "net"),
    tile("Before", savings.tokens_before, "what agents would have been given"),
    tile("After", savings.tokens_after, `what they were given, in ${plural(savings.folds, "fold")}`),
    tile("Expanded", savings.expanded_tokens, `asked for again, in ${plural(savings.expansions, "expansion")}`),
  );
}

function recent(folds) {
  if (!folds.length) return note("No folds in this period. Try a longer one.");
  const link = (fold) => el("a", { href: `#/fold/${fold.seq}`, "data-key": `fold-${fold.seq}` }, fold.command || fold.original);
  return table(
    [
      ["Command", (fold) => [link(fold), " ", failure(fold)], "wide"],
      ["Kind", (fold) => fold.kind],
      ["Source", (fold) => fold.source],
      ["When", (fold) => when(fold.moment), "brief"],
      ["Before", (fold) => (fold.action === "paste" ? "pasted" : figure(fold.before)), "number"],
      ["After", (fold) => figure(fold.after), "number"],
    ],
    folds,
    "reflows",
  );
}

function mostExpanded(rows) {
  const columns = [
    ["Command", (row) => row.command || "(no command)"],
    ["Times", (row) => figure(row.expansions), "number"],
    ["Net saved", (row) => figure(row.net_tokens), "number"],
  ];
  return card("Most expanded", rows.length ? table(columns, rows) : note("No view was expanded."));
}

function passedThrough(rows) {
  const columns = [
    ["Reason", (row) => [row.reason, Object.hasOwn(REASONS, row.reason) && note(REASONS[row.reason])]],
    ["Times", (row) => figure(row.count), "number"],
  ];
  return rows.length > 0 && card("Passed through unchanged", table(columns, rows));
}

function apart({ pastes, replays, provider_usage: usage }) {
  const reported = Object.entries(USAGE).map(([kind, title]) => `${title} ${usage.partial.includes(kind) ? "at least " : ""}${figure(usage[kind])}`);
  const notes = [
    pastes && `${plural(pastes, "pasted text")}: already in context, so nothing was saved.`,
    replays.count && `${plural(replays.count, "proxy replay")} kept ${figure(replays.saved_tokens)} tokens out of later requests.`,
    usage.turns && `The provider reported, over ${plural(usage.turns, "turn")}: ${reported.join("; ")}.`,
  ].filter(Boolean);
  return notes.length > 0 && card("Not in the net", notes.map((text) => note(text)));
}

// The board, as the agents see it. Its times are in seconds.

import { card, el, figure, note, table, when } from "./dom.js";

const ORDER = ["blocked", "review", "doing", "open", "done", "cancelled"];
const PRIORITIES = ["high", "normal", "low"];
const MOST_ROWS = 200;
const LONGEST_INLINE = 300; // characters
const LONGEST_SHOWN = 50_000;

export function boardPage({ project, board, goal, team, tasks, notes, locks }) {
  const heading = el("div", { class: "heading" }, el("h1", {}, board ? `Board ${board}` : "Board"), note(project));
  if (!goal && !team.length && !tasks.length && !notes.length) return [heading, welcome()];
  const rank = (task) => ORDER.indexOf(task.status) * PRIORITIES.length + PRIORITIES.indexOf(task.priority);
  const byUrgency = tasks.toSorted((a, b) => rank(a) - rank(b));
  const pinnedFirst = notes.toReversed().toSorted((a, b) => b.pinned - a.pinned);
  return [
    heading,
    goal && card("Goal", words(goal.text, "goal"), note(`set by ${goal.author}, ${at(goal.changed)}`)),
    el(
      "div",
      { class: "grid lists" },
      el("div", { class: "stack" }, list("Tasks", TASK, byUrgency), list("Notes", NOTE, pinnedFirst)),
      el("div", { class: "stack" }, list("Team", MEMBER, team), list("Locks", LOCK, locks)),
    ),
  ];
}

const at = (seconds) => when(seconds * 1000);
const status = (name) => el("span", { class: "status", "data-status": name }, name);

const TASK = [
  ["#", (task) => task.id],
  ["Task", (task) => [task.title, task.detail && words(task.detail, `task-${task.id}`, "note")], "words wide"],
  ["Status", (task) => [status(task.status), task.priority !== "normal" && note(`${task.priority} priority`)]],
  ["Owner", (task) => task.owner, "name"],
  ["After", (task) => task.after.map((id) => `#${id}`).join(" ")],
];
const NOTE = [
  ["From", (row) => (row.to ? `${row.author} → ${row.to}` : row.author), "name"],
  ["Note", (row) => [words(row.text, `note-${row.id}`), remarks(row)], "wide"],
  ["When", (row) => at(row.created), "brief"],
];
const MEMBER = [
  ["Agent", (member) => member.agent, "words wide"],
  ["Last seen", (member) => at(member.seen), "brief"],
  ["State", (member) => status(member.active ? "active" : "away")],
];
const LOCK = [
  ["Path", (lock) => lock.path, "words wide"],
  ["Holder", (lock) => lock.holder, "name"],
  ["For", (lock) => lock.tasks.map((id) => `#${id}`).join(" ")],
];

function remarks({ id, pinned, task, delivered }) {
  const readers = Object.keys(delivered);
  const waiting = readers.filter((agent) => !delivered[agent]);
  const named = waiting.length > 5 ? `${waiting.length} agents` : waiting.join(", ");
  const delivery = waiting.length ? `not yet delivered to ${named}` : readers.length && "delivered";
  const parts = [pinned && `pinned as note ${id}`, task && `on task #${task}`, delivery].filter(Boolean);
  return parts.length > 0 && note(parts.join(" · "));
}

function list(title, columns, rows) {
  const more = rows.length > MOST_ROWS && note(`${figure(rows.length - MOST_ROWS)} more: see refold board --full`);
  return card(title, rows.length ? table(columns, rows.slice(0, MOST_ROWS), "reflows") : note("None."), more);
}

// A long text opens on request.
function words(text, key, kind = "") {
  const block = (shown) => el("div", { class: `words ${kind}` }, shown.replaceAll("\r\n", "\n"));
  if (text.length <= LONGEST_INLINE) return block(text);
  const summary = `${text.slice(0, 100).split(/\r?\n/)[0]}… (${figure(text.length)} characters)`;
  const rest = text.length > LONGEST_SHOWN && note("For the rest, see refold board --full");
  return el("details", {}, el("summary", { "data-key": key }, summary), block(text.slice(0, LONGEST_SHOWN)), rest);
}

function welcome() {
  return el(
    "section",
    { class: "card welcome" },
    el("h2", {}, "This board is empty"),
    el("p", {}, "The goal, tasks, notes and locks that agents share will appear here as they change. To start one:"),
    el("pre", {}, 'refold board goal "what the agents should achieve"'),
  );
}

"use strict";

// Colour is never the only sign of a state.
const MARKS = { proved: "✓", conditional: "◐", disproved: "✗", open: "○", error: "!", skipped: "–" };
const LINKS = {
  depends_on: ["Rests on", "Needed by"],
  split_of: ["A lemma for", "Its lemmas"],
  alternative_of: ["A rival of", "Its rivals"],
};
const MOST_NAMED = 150;
const MOST_EDGES = 120;
const POLL_MS = 1000;

const $ = (id) => document.getElementById(id);
const onlyStates = new Set();
let text = $("state").textContent;
let state, nodes, prefixes, chosen, hasSetNames;
let buttons = new Map();

// Children that are strings become text nodes, so nothing from Lean is ever read as markup.
function make(tag, attributes, ...children) {
  const isDrawn = ["svg", "path", "text"].includes(tag);
  const element = isDrawn ? document.createElementNS($("edges").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const faint = (words) => make("p", { class: "faint" }, words);
const seconds = (value) => `${value.toFixed(1)} s`;
const spending = ({ calls, cost_usd }) =>
  calls ? `${calls} calls to models, at ${cost_usd === null ? "an unknown cost" : `$${cost_usd.toFixed(4)}`}` : "";

function table(headings, rows) {
  const row = (tag) => (cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
  return make("table", {}, row("th")(headings), rows.map(row("td")));
}

// The namespaces that all of a file's names share only take room.
function sharedPrefix(own) {
  let prefix = own[0].name.replace(/[^.]*$/, "");
  while (!own.every((node) => node.name.startsWith(prefix))) prefix = prefix.replace(/[^.]*\.$/, "");
  return prefix;
}

const shortName = (node) => node.name.slice(prefixes.get(node.file).length);

function nodeButton(node) {
  const classes = ["node", node.status, node.owner && "lemma", state.running.includes(node.id) && "running"];
  const label = `${node.name}, ${node.status}`;
  const attributes = { class: classes.filter(Boolean).join(" "), title: label, "aria-label": label, "data-node": node.id };
  return make("button", attributes, make("b", {}, MARKS[node.status]), make("span", {}, shortName(node)));
}

// Within a file, a node stands in a row below everything that needs it.
function rowsOf(own, needs) {
  const depths = new Map(own.map((node) => [node.id, 0]));
  const sink = (id) => {
    for (const other of needs.get(id) ?? []) {
      if (depths.get(other) <= depths.get(id) && depths.get(id) < own.length) {
        depths.set(other, depths.get(id) + 1);
        sink(other);
      }
    }
  };
  own.toReversed().forEach((node) => sink(node.id));
  return [...Map.groupBy(own, (node) => depths.get(node.id))].sort(([a], [b]) => a - b).map(([, row]) => row);
}

function drawPlan() {
  const words = $("find").value.toLowerCase();
  const isShown = (node) =>
    (!onlyStates.size || onlyStates.has(node.status)) && `${node.file} ${node.name}`.toLowerCase().includes(words);
  const shown = state.nodes.filter(isShown);
  const needs = new Map();
  for (const { kind, source, target } of state.edges) {
    const [above, below] = kind === "split_of" ? [target, source] : [source, target];
    if (kind === "split_of" || kind === "depends_on") needs.set(above, [...(needs.get(above) ?? []), below]);
  }
  buttons = new Map(shown.map((node) => [node.id, nodeButton(node)]));
  const files = [...Map.groupBy(shown, (node) => node.file)].map(([file, own]) => {
    const rows = rowsOf(own, needs).map((row) => make("div", { class: "row" }, row.map((node) => buttons.get(node.id))));
    return make("div", { class: "file" }, make("h3", {}, file), rows);
  });
  if (!hasSetNames) $("names").checked = shown.length <= MOST_NAMED;
  $("files").className = $("names").checked ? "" : "dense";
  const nothing = state.nodes.length ? "No node matches." : "There is no plan yet. Run `sorryless prove`.";
  $("files").replaceChildren(...(files.length ? files : [faint(nothing)]));
  drawChoice();
}

function drawEdges() {
  const frame = $("canvas").getBoundingClientRect();
  const isNear = (edge) => edge.source === chosen || edge.target === chosen;
  const edges = state.edges.filter((edge) => edge.kind in LINKS && buttons.has(edge.source) && buttons.has(edge.target));
  const areFew = edges.length <= MOST_EDGES && $("names").checked;
  const isWithinFile = (edge) => nodes.get(edge.source).file === nodes.get(edge.target).file;
  const paths = edges.filter((edge) => (areFew && isWithinFile(edge)) || isNear(edge)).map((edge) => {
    const boxes = [edge.source, edge.target].map((id) => buttons.get(id).getBoundingClientRect());
    const [upper, lower] = boxes.sort((a, b) => a.top - b.top);
    const [x1, x2] = boxes.map((box) => box.left + box.width / 2 - frame.left);
    const [y1, y2] = [upper.bottom - frame.top, lower.top - frame.top];
    const d = `M${x1} ${y1} C${x1} ${y1 + 12} ${x2} ${y2 - 12} ${x2} ${y2}`;
    return make("path", { d, class: `${edge.kind} ${isNear(edge) ? "near" : ""}` });
  });
  $("edges").replaceChildren(...paths);
}

function drawChoice() {
  const stop = buttons.has(chosen) ? chosen : buttons.keys().next().value;
  for (const [id, button] of buttons) {
    button.tabIndex = id === stop ? 0 : -1;
    button.setAttribute("aria-current", id === chosen);
  }
  drawEdges();
  const node = nodes.get(chosen);
  $("details").replaceChildren(node ? details(node) : faint("Pick a node. The arrow keys move between them."));
}

function details(node) {
  const part = (heading, content) => (content?.length === 0 || !content ? [] : [make("h3", {}, heading), content].flat());
  const code = (heading, lean) => part(heading, lean && make("pre", {}, lean));
  const linked = Object.entries(LINKS).flatMap(([kind, headings]) =>
    [["source", "target"], ["target", "source"]].flatMap(([own, other], side) => {
      const edges = state.edges.filter((edge) => edge.kind === kind && edge[own] === node.id);
      return part(headings[side], edges.map((edge) => nodeButton(nodes.get(edge[other]))));
    }));
  const facts = [node.status, `${node.file}:${node.line}`, `${seconds(node.seconds)} of CPU`, spending(node)];
  const attempts = node.attempts.map((attempt) => [attempt.approach, attempt.ending, seconds(attempt.seconds)]);
  const remarks = [node.proof ? "" : node.reason, node.question, ...node.notes].filter(Boolean);
  return make("div", {}, make("h2", {}, node.name), faint(facts.filter(Boolean).join(" · ")),
    code("Statement", node.statement), code("Proof", node.proof), code("Stuck on", node.stuck_on),
    code("Counterexample", node.counterexample), code("Disproof", node.disproof),
    part("Notes", remarks.map((remark) => make("p", {}, remark))), linked,
    part("Attempts", attempts.length && table(["Approach", "Ending", "CPU"], attempts)));
}

function drawChart(total) {
  const times = state.settled;
  if (!times.length) return $("chart").replaceChildren(faint("Nothing is settled yet."));
  const start = Math.min(state.run.started, times[0]);
  const span = Math.max(state.run.ended ?? 0, times.at(-1), start + 1) - start;
  const steps = times.map((time, n) => `H${40 + (390 * (time - start)) / span} V${135 - (120 * (n + 1)) / total}`);
  const label = (x, y, words) => make("text", { x, y, "text-anchor": "end" }, String(words));
  const summary = `${times.length} of ${total} settled`;
  const length = span < 600 ? `${Math.round(span)} s` : `${Math.round(span / 60)} min`;
  $("chart").replaceChildren(make("svg", { viewBox: "0 0 440 160", role: "img", "aria-label": summary },
    make("path", { class: "axis", d: "M430 15 H40 V135 H430" }),
    make("path", { class: "line proved", d: `M40 135 ${steps.join(" ")} H430` }),
    label(34, 19, total), label(34, 139, 0), label(430, 153, `${summary} in ${length}`)));
}

function draw() {
  state = JSON.parse(text);
  nodes = new Map(state.nodes.map((node) => [node.id, node]));
  prefixes = new Map([...Map.groupBy(state.nodes, (node) => node.file)].map(([file, own]) => [file, sharedPrefix(own)]));
  const { run, jobs } = state;
  const targets = state.nodes.filter((node) => !node.owner);
  document.title = `${state.project} · Sorryless`;
  $("project").textContent = state.project;
  const told = run ? `${run.command}, run ${run.id}, ${run.stop ? `ended: ${run.stop}` : "is live"}` : "No run has been made here";
  $("run").textContent = [told, spending(state)].filter(Boolean).join(" · ");
  $("states").replaceChildren(...Object.entries(MARKS).map(([name, mark]) => {
    const count = targets.filter((node) => node.status === name).length;
    return make("button", { class: name, "data-state": name, "aria-pressed": onlyStates.has(name) }, `${mark} ${count} ${name}`);
  }));
  const asked = state.nodes.filter((node) => node.question).flatMap((node) => [nodeButton(node), make("p", {}, node.question)]);
  $("questions").replaceChildren(...asked, faint(asked.length ? "Reply with `sorryless answer NAME TEXT`." : "None."));
  const rows = jobs.map((job) => [job.id, nodes.has(job.node) ? shortName(nodes.get(job.node)) : job.name, job.approach, job.state, seconds(job.seconds)]);
  $("jobs").replaceChildren(rows.length ? table(["Job", "Node", "Approach", "State", "CPU"], rows) : faint("None."));
  drawChart(targets.length);
  drawPlan();
}

// Drawing replaces the buttons, and someone at the keyboard must not lose their place.
function redraw() {
  const { node, state: name } = document.activeElement.dataset;
  draw();
  if (node) buttons.get(node)?.focus({ preventScroll: true });
  if (name) $("states").querySelector(`.${name}`).focus();
}

function choose(id) {
  chosen = id;
  drawChoice();
  (buttons.get(id) ?? $("details")).focus();
}

function neighbour(button, key) {
  const all = [...$("files").querySelectorAll(".node")];
  const at = all.indexOf(button);
  const from = button.getBoundingClientRect();
  const inNextRow = (rest) => {
    const placed = rest.map((other) => [other, other.getBoundingClientRect()]).filter(([, box]) => box.top !== from.top);
    const row = placed.filter(([, box]) => box.top === placed[0][1].top);
    return row.sort(([, a], [, b]) => Math.abs(a.left - from.left) - Math.abs(b.left - from.left))[0]?.[0];
  };
  if (key === "ArrowDown") return inNextRow(all.slice(at + 1));
  if (key === "ArrowUp") return inNextRow(all.slice(0, at).reverse());
  return { ArrowLeft: all[at - 1], ArrowRight: all[at + 1], Home: all[0], End: all.at(-1) }[key];
}

async function poll() {
  try {
    const reply = await fetch("state.json");
    const latest = await reply.text();
    if (!reply.ok) throw new Error(latest);
    if (latest !== text) {
      text = latest;
      redraw();
    }
  } catch (error) {
    text = "";
    $("run").textContent = `Not live: ${error.message}`;
  }
  setTimeout(poll, POLL_MS);
}

document.addEventListener("click", ({ target }) => {
  const { node, state: name } = target.closest("button")?.dataset ?? {};
  if (node) choose(node);
  if (name) {
    if (!onlyStates.delete(name)) onlyStates.add(name);
    target.setAttribute("aria-pressed", onlyStates.has(name));
    drawPlan();
  }
});
document.addEventListener("keydown", (event) => {
  const next = event.target.matches("#files .node") && neighbour(event.target, event.key);
  if (next) choose(next.dataset.node);
  else if (event.key === "/" && event.target !== $("find")) $("find").focus();
  else return;
  event.preventDefault();
});
$("find").addEventListener("input", drawPlan);
$("names").addEventListener("change", () => {
  hasSetNames = true;
  drawPlan();
});
$("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
addEventListener("resize", drawEdges);

draw();
if (document.body.dataset.live === "true") setTimeout(poll, POLL_MS);

// The plan graph, the run around it, and what the user does with them.

// Colour is never the only sign of a state.
const MARKS = { proved: "✓", conditional: "◐", disproved: "✗", open: "○", error: "!", skipped: "–" };
const MOST_NAMED = 150;
const MOST_EDGES = 120;
const POLL_MS = 1000;

const { saved } = document.body.dataset;
const onlyStates = new Set();
let text = $("state").textContent;
let state, nodes, prefixes, hasSetNames;
let buttons = new Map();

const inAddress = () => new URLSearchParams(location.hash.slice(1)).get("node");
let chosen = inAddress();

// The namespaces that all of a file's names share only take room.
function sharedPrefix(own) {
  let prefix = own[0].name.replace(/[^.]*$/, "");
  while (!own.every((node) => node.name.startsWith(prefix))) prefix = prefix.replace(/[^.]*\.$/, "");
  return prefix;
}

const shortName = (node) => node.name.slice(prefixes.get(node.file).length);

function nodeButton(node, more = {}) {
  const classes = ["node", node.status, node.owner && "lemma", state.running.includes(node.id) && "running"];
  const label = `${node.name}, ${node.status}`;
  const attributes = { class: classes.filter(Boolean).join(" "), title: label, "aria-label": label, "data-node": node.id };
  return make("button", { ...attributes, ...more }, make("b", {}, MARKS[node.status]), make("span", {}, shortName(node)));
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
  const stop = shown.find((node) => node.id === chosen) ?? shown[0];
  const button = (node) => nodeButton(node, { tabindex: node === stop ? 0 : -1, "aria-current": node.id === chosen });
  const files = [...Map.groupBy(shown, (node) => node.file)].map(([file, own]) => {
    const rows = rowsOf(own, needs).map((row) => make("div", { class: "row" }, row.map(button)));
    return make("div", { class: "file", "data-key": file }, make("h3", {}, file), rows);
  });
  if (!hasSetNames) $("names").checked = shown.length <= MOST_NAMED;
  $("files").className = $("names").checked ? "" : "dense";
  update($("files"), files.length ? files : faint(whyEmpty()));
  buttons = new Map([...$("files").querySelectorAll(".node")].map((own) => [own.dataset.node, own]));
  drawEdges();
  drawDetails();
}

function whyEmpty() {
  if (state.nodes.length) return "No node matches.";
  if (!state.run) return "There is no plan yet. Run `sorryless prove`.";
  return state.run.stop ? "The last run found no hole." : "The run is building and reading the project.";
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
  update($("edges"), paths);
}

function drawDetails() {
  const node = nodes.get(chosen);
  const linked = (kind, own, other) =>
    state.edges.filter((edge) => edge.kind === kind && edge[own] === chosen).map((edge) => nodeButton(nodes.get(edge[other])));
  update($("details"), node ? details(node, linked) : faint("Pick a node. The arrow keys move between them."));
}

function drawChart(total) {
  const times = state.settled;
  if (!times.length) return update($("chart"), faint("Nothing is settled yet."));
  const start = Math.min(state.run.started, times[0]);
  const span = Math.max(state.run.ended ?? 0, times.at(-1), start + 1) - start;
  const steps = times.map((time, n) => `H${40 + (390 * (time - start)) / span} V${135 - (120 * (n + 1)) / total}`);
  const label = (x, y, words) => make("text", { x, y, "text-anchor": "end" }, String(words));
  const summary = `${times.length} of ${total} settled`;
  const length = span < 600 ? `${Math.round(span)} s` : `${Math.round(span / 60)} min`;
  update($("chart"), make("svg", { viewBox: "0 0 440 160", role: "img", "aria-label": summary },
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
  update($("project"), state.project);
  const going = saved ? "was under way" : "is live";
  const told = run ? `${run.command}, run ${run.id}, ${run.stop ? `ended: ${run.stop}` : going}` : "No run has been made here";
  update($("run"), [told, spending(state), saved && `saved on ${saved}`].filter(Boolean).join(" · "));
  update($("states"), Object.entries(MARKS).map(([name, mark]) => {
    const own = state.nodes.filter((node) => node.status === name);
    const lemmas = own.filter((node) => node.owner).length;
    const label = `${mark} ${own.length} ${name}${lemmas ? ` (lemmas: ${lemmas})` : ""}`;
    return make("button", { class: name, "data-state": name, "aria-pressed": onlyStates.has(name) }, label);
  }));
  const asked = state.nodes.filter((node) => node.question).flatMap((node) => [nodeButton(node), make("p", {}, node.question)]);
  update($("questions"), asked, faint(asked.length ? "Reply with `sorryless answer NAME TEXT`." : "None."));
  const rows = jobs.map((job) => [job.id, nodes.has(job.node) ? shortName(nodes.get(job.node)) : job.name, job.approach, job.outcome, seconds(job.seconds)]);
  update($("jobs"), rows.length ? table(["Job", "Node", "Approach", "Found", "CPU"], rows) : faint("None."));
  drawChart(targets.length);
  drawPlan();
}

// A node that moves to another row gets a new button, and someone at the keyboard must not lose it.
function redraw() {
  const focused = document.activeElement;
  draw();
  if (!focused.isConnected) buttons.get(focused.dataset.node)?.focus({ preventScroll: true });
}

function choose(id) {
  chosen = id;
  history.replaceState(null, "", `#${new URLSearchParams({ node: id })}`);
  drawPlan();
  (buttons.get(id) ?? $("details")).focus();
}

// On a narrow screen the details are below the graph.
function showDetails() {
  if ($("details").offsetTop > $("plan").offsetTop) $("details").scrollIntoView();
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
    $("offline").hidden = true;
    if (latest !== text) {
      text = latest;
      redraw();
    }
  } catch (error) {
    const cause = error instanceof TypeError ? "`sorryless watch` has stopped" : error.message;
    update($("offline"), `Not live: ${cause}. This is the last that it showed.`);
    $("offline").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

document.addEventListener("click", ({ target }) => {
  const { node, state: name } = target.closest("button")?.dataset ?? {};
  if (node) {
    choose(node);
    showDetails();
  }
  if (target.matches(".copy")) copy(target);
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
addEventListener("hashchange", () => choose(inAddress()));

draw();
if (!saved) setTimeout(poll, POLL_MS);

// All that is shown about the chosen node.

const LINKS = {
  depends_on: ["Rests on", "Needed by"],
  split_of: ["A lemma for", "Its lemmas"],
  alternative_of: ["A rival of", "Its rivals"],
};

const seconds = (value) => `${value.toFixed(1)} s`;
const spending = ({ calls, cost_usd }) =>
  calls ? `${calls} calls to models, at ${cost_usd === null ? "an unknown cost" : `$${cost_usd.toFixed(4)}`}` : "";

function part(heading, ...content) {
  const shown = content.flat().filter(Boolean);
  return shown.length ? [make("section", { "data-key": heading }, make("h3", {}, heading), shown)] : [];
}

const code = (lean) => lean && make("pre", {}, lean);
const copyable = (lean) => lean && make("div", { class: "copyable" }, code(lean), make("button", { class: "copy" }, "Copy"));

async function copy(button) {
  const source = button.previousSibling;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
}

// `linked` gives the buttons for the other ends of a kind of edge.
function details(node, linked) {
  const facts = [node.status, `${node.file}:${node.line}`, `${seconds(node.seconds)} of CPU`, spending(node)];
  const remarks = [node.status === "open" && node.reason, node.tested, node.question, ...node.notes].filter(Boolean);
  const stuck = node.stuck.flatMap(([goal, tested]) => [code(goal), faint(tested)]);
  const attempts = node.attempts.map((attempt) => [attempt.approach, attempt.ending, seconds(attempt.seconds)]);
  return make("div", { "data-key": node.id },
    make("h2", {}, node.name),
    faint(facts.filter(Boolean).join(" · ")),
    part("Declaration", copyable(node.declaration)),
    part("Counterexample", code(node.counterexample)),
    part("Disproof", copyable(node.disproof)),
    part("Notes", remarks.map((remark) => make("p", {}, remark))),
    part("Lean accepts this much", copyable(node.sketch)),
    part("Stuck on", stuck.length ? stuck : node.status === "open" && code(node.stuck_on)),
    part("It would follow from", node.missing_lemmas.map(copyable)),
    part("To go on", copyable(node.command)),
    Object.entries(LINKS).flatMap(([kind, [forward, backward]]) =>
      [...part(forward, linked(kind, "source", "target")), ...part(backward, linked(kind, "target", "source"))]),
    part("Attempts", attempts.length && table(["Approach", "Ending", "CPU"], attempts)));
}

"use strict";

// Making elements, and bringing those on the page in line with new ones.

const $ = (id) => document.getElementById(id);

// Children that are strings become text nodes, so nothing from Lean is ever read as markup.
function make(tag, attributes, ...children) {
  const isDrawn = ["svg", "path", "text"].includes(tag);
  const element = isDrawn ? document.createElementNS($("edges").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const faint = (words) => make("p", { class: "faint" }, words);

// A row is known by its first cell.
function table(headings, rows) {
  const row = (tag) => (cells) => make("tr", { "data-key": cells[0] }, cells.map((cell) => make(tag, {}, cell)));
  return make("table", {}, row("th")(headings), rows.map(row("td")));
}

const keyOf = (node) => node.dataset?.node ?? node.dataset?.key;

// Only what differs is changed, so a selection, the focus and a click under way all survive.
function update(parent, ...children) {
  const keyed = Map.groupBy(parent.childNodes, keyOf);
  let next = parent.firstChild;
  for (const child of children.flat()) {
    const fresh = typeof child === "string" ? new Text(child) : child;
    const key = keyOf(fresh);
    const old = key === undefined ? next : keyed.get(key)?.shift();
    if (old?.parentNode !== parent || keyOf(old) !== key || old.nodeName !== fresh.nodeName) {
      parent.insertBefore(fresh, next);
      continue;
    }
    while (next !== old) next = removed(next);
    next = old.nextSibling;
    if (!old.isEqualNode(fresh)) alter(old, fresh);
  }
  while (next) next = removed(next);
}

function removed(node) {
  const { nextSibling } = node;
  node.remove();
  return nextSibling;
}

function alter(old, fresh) {
  if (old instanceof Text) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  update(old, [...fresh.childNodes]);
}

"use strict";
// Draws the map, the table of nodes and each node's details. All data goes in as text, never as markup.
const ROWS_AT_ONCE = 100;
const STATES = ["bad", "inconclusive", "untested", "good", "gone"];
const byId = (id) => document.getElementById(id);
const names = new Intl.Collator("en", { numeric: true });

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text ?? "";
  if (className) made.className = className;
  return made;
}

function when(seconds) {
  return seconds ? new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ") : "";
}

function row(cells) {
  const made = element("tr");
  for (const cell of cells) {
    const place = made.appendChild(element("td", "", typeof cell === "number" ? "n" : ""));
    place.append(cell ?? "");
  }
  return made;
}

function showDetails(node) {
  byId("node-name").textContent = `${node.name}: ${node.state}${node.cause ? ` (${node.cause})` : ""}`;
  const earlier = node.earlier ? `earlier named ${node.earlier.join(", ")}` : null;
  byId("node-facts").textContent = [node.kind, node.domain, node.provider, earlier].filter(Boolean).join(", ");
  const tests = node.tests.map(([time, name, outcome, cause, busbw, driver, notes, scan]) =>
    row([when(time), element("span", outcome, `state ${outcome}`), cause, busbw, driver, (notes ?? []).join("; "),
      name ? `${scan}, as ${name}` : scan]));
  byId("node-tests").replaceChildren(...tests.reverse());
  byId("node-parts").replaceChildren(...node.parts.map(row));
  byId("node").showModal();
  byId("node").scrollTop = 0;
}

function drawMap(nodes) {
  const domains = new Map();
  for (const node of nodes.filter((each) => each.state !== "gone")) {
    const name = node.domain ?? node.kind ?? "no domain";
    if (!domains.has(name)) domains.set(name, []);
    domains.get(name).push(node);
  }
  const lacking = (name) => domains.get(name).filter((node) => node.state !== "good").length;
  for (const name of [...domains.keys()].sort((a, b) => Math.sign(lacking(b)) - Math.sign(lacking(a)) || names.compare(a, b))) {
    const own = domains.get(name).sort((a, b) => names.compare(a.name, b.name));
    const card = element("div", "", "domain");
    card.append(element("div", `${name} (${own.length - lacking(name)} of ${own.length})`));
    for (const node of own) {
      node.cell = card.appendChild(element("i", "", node.state));
      node.cell.title = `${node.name}: ${node.state}`;
      node.cell.onclick = () => showDetails(node);
    }
    byId("map").append(card);
  }
}

function compare(key, a, b) {
  if (key === "state") return STATES.indexOf(a.state) - STATES.indexOf(b.state);
  if (["busbw", "tested", "faults"].includes(key)) return (a[key] ?? -1) - (b[key] ?? -1);
  return names.compare(a[key] ?? "", b[key] ?? "");
}

function showTable(nodes) {
  let found = nodes;
  let shown = 0;

  function showMore() {
    for (const node of found.slice(shown, shown + ROWS_AT_ONCE)) {
      const name = element("button", node.name, "link");
      name.onclick = () => showDetails(node);
      const state = element("span", node.state, `state ${node.state}`);
      byId("nodes").append(row([name, state, node.cause, node.domain, node.busbw, when(node.tested), node.faults]));
    }
    shown = Math.min(shown + ROWS_AT_ONCE, found.length);
    byId("count").textContent = `${shown} of ${found.length} shown`;
    byId("more").hidden = shown === found.length;
  }

  function search() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    found = nodes.filter((node) => words.every((word) => node.words.includes(word)));
    shown = 0;
    byId("nodes").replaceChildren();
    showMore();
  }

  for (const button of document.querySelectorAll("[data-sort]")) {
    button.onclick = () => {
      const sign = button.parentNode.ariaSort === "ascending" ? -1 : 1;
      for (const heading of button.closest("tr").children) heading.ariaSort = null;
      button.parentNode.ariaSort = sign > 0 ? "ascending" : "descending";
      nodes.sort((a, b) => sign * compare(button.dataset.sort, a, b));
      search();
    };
  }
  byId("search").oninput = search;
  byId("more").onclick = showMore;
  document.onkeydown = (event) => {
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  };
  nodes.sort((a, b) => compare("state", a, b) || compare("name", a, b));
  search();
}

async function main() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (each) => each.charCodeAt(0));
  const nodes = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const node of nodes) {
    const facts = [node.name, node.state, node.cause, node.domain, node.kind, node.provider, node.earlier, node.parts];
    node.words = facts.flat(2).join(" ").toLowerCase();
  }
  drawMap(nodes);
  showTable(nodes);
  const byName = new Map(nodes.flatMap((node) => (node.earlier ?? []).map((name) => [name, node])));
  for (const node of [...nodes].reverse()) byName.set(node.name, node);
  for (const cell of document.querySelectorAll(".of-nodes td:first-child")) {
    const node = byName.get(cell.textContent);
    if (!node) continue;
    cell.replaceChildren(element("button", cell.textContent, "link"));
    cell.firstChild.onclick = () => showDetails(node);
  }
}

main();

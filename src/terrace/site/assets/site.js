"use strict";
// The folder tree, the lenses, and which view an address shows.

const byId = (id) => document.getElementById(id);
const fill = (target, children) => target.replaceChildren(...element("div", {}, children).childNodes);
const treeLinks = new Map();
const steps = byId("reach").querySelector("select");
let lens = "layer", columnNotes = new Map();

function folderTree() {
  const root = { folders: new Map(), ids: [] };
  const ordered = [...nodes.values()].sort((a, b) => Object.keys(LAYERS).indexOf(a.layer) - Object.keys(LAYERS).indexOf(b.layer));
  for (const node of ordered) {
    const outside = node.kind === "metric" ? ["gold", "semantic"] : ["exposures"];
    let folder = root;
    for (const name of node.reads ? outside : node.file.split("/").slice(1, -1)) {
      if (!folder.folders.has(name)) folder.folders.set(name, { folders: new Map(), ids: [] });
      folder = folder.folders.get(name);
    }
    folder.ids.push(node.id);
  }
  const leaf = (id) => {
    treeLinks.set(id, element("a", { href: address("map", id), title: nodes.get(id).name }, element("i"), nodes.get(id).name));
    return element("li", {}, treeLinks.get(id));
  };
  const branch = (folder, depth) => element("ul", {},
    (depth > 1 ? [...folder.folders].sort(([a], [b]) => a.localeCompare(b)) : [...folder.folders]).map(([name, inner]) =>
      element("li", {}, element("details", { open: nodes.size < 25 || (depth < 2 && inner.folders.size > 0) },
        element("summary", {}, name), branch(inner, depth + 1)))),
    folder.ids.sort().map(leaf));
  return branch(root, 0);
}

function applyLens() {
  for (const [id, link] of treeLinks) link.firstChild.style.background = colourOf(nodes.get(id), lens);
  fill(byId("legend"), [...LENSES[lens].colours].map(([name, colour]) => {
    const swatch = element("i");
    swatch.style.background = colour;
    return element("li", {}, swatch, name);
  }));
}

function markInTree(selected) {
  for (const [id, link] of treeLinks) link.ariaCurrent = id === selected ? "page" : null;
  const link = treeLinks.get(selected);
  for (let folder = link?.closest("details"); folder; folder = folder.parentElement.closest("details")) folder.open = true;
  link?.scrollIntoView({ block: "nearest" });
}

function showMap(node, columnName) {
  const column = node?.columns.find((each) => each.name === columnName);
  let shown = null;
  columnNotes = new Map();
  if (column) {
    const key = `${node.id}.${column.name}`, lineage = columnLineage(key);
    for (const [table, name] of [key, ...lineage.from, ...lineage.to].map(splitColumn)) {
      columnNotes.set(table, columnNotes.has(table) ? `${columnNotes.get(table)}, ${name}` : name);
    }
    shown = new Set([...columnNotes.keys(), ...lineage.readers]);
    fill(byId("panel"), columnPanel(node, column, lineage));
  } else if (node) {
    shown = new Set([node.id, ...upstream(node.id, Number(steps.value)), ...downstream(node.id, Number(steps.value))]);
    fill(byId("panel"), nodePanel(node));
  } else {
    fill(byId("panel"), overviewPanel());
  }
  byId("reach").hidden = !node || Boolean(column);
  byId("panel").scrollTop = 0;
  drawGraph([...nodes.keys()].filter((id) => !shown || shown.has(id)), node?.id, lens, columnNotes);
}

function showAddress() {
  const decoded = (part) => new URLSearchParams(`part=${part}`).get("part");
  const [view, id, column] = location.hash.slice(2).split("/").map(decoded);
  const node = nodes.get(id), isPage = view === "table" && Boolean(node);
  byId("map").hidden = isPage;
  byId("page").hidden = !isPage;
  document.title = [node?.name, FACTS.name].filter(Boolean).join(" · ");
  markInTree(node?.id);
  if (isPage) {
    fill(byId("page"), tablePage(node));
    byId("page").scrollTop = 0;
    byId("page").focus();
  } else {
    showMap(node, column);
    if (document.activeElement === document.body) byId("open")?.focus();
  }
}

byId("home").textContent = FACTS.name;
byId("stamp").textContent = `${FACTS.environment}, as at ${FACTS.madeAt}`;
byId("docs").href = `${FACTS.docsUrl}/index.html`;
byId("docs").hidden = !FACTS.tables.some((each) => each.hasDocs);
byId("tree").append(folderTree());
byId("lenses").append(...Object.keys(LENSES).map((name) =>
  element("label", {}, element("input", { type: "radio", name: "lens", value: name, checked: name === lens }), name)));
byId("lenses").onchange = (event) => {
  lens = event.target.value;
  applyLens();
  recolourGraph(lens, columnNotes);
};
byId("fit").onclick = () => graph.fit(24);
steps.onchange = window.onhashchange = showAddress;
graph.on("tap", "node", (event) => (location.hash = address("map", event.target.id())));
applyLens();
showAddress();

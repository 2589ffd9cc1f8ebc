"use strict";
// Draws a set of tables from left to right. The layout is one pass, since a general one takes minutes at this size.

const NODE_WIDTH = 236, COLUMN_GAP = 282, ROW_GAP = 54, READABLE_ZOOM = 0.62;

const graph = cytoscape({
  container: document.getElementById("graph"),
  autoungrabify: true,
  autounselectify: true,
  boxSelectionEnabled: false,
  maxZoom: 1.3,
  minZoom: 0.02,
  textureOnViewport: nodes.size > 400,
  style: [
    {
      selector: "node",
      style: {
        shape: "round-rectangle", width: NODE_WIDTH, height: 40, "background-color": "data(colour)",
        "border-width": 1, "border-color": "#7b8794", label: "data(label)", color: "#16202a", "font-size": 13,
        "font-family": "system-ui, sans-serif", "text-valign": "center", "text-wrap": "wrap", "min-zoomed-font-size": 4,
      },
    },
    { selector: "node[?isReader]", style: { shape: "round-tag" } },
    { selector: "node[?isRefused]", style: { "border-width": 4, "border-color": "#c62828" } },
    { selector: "node[?isSelected]", style: { "outline-width": 4, "outline-color": "#1659b5", "font-weight": "bold" } },
    {
      selector: "edge",
      style: {
        width: 1.4, "line-color": "#9aa5b1", "target-arrow-color": "#9aa5b1", "target-arrow-shape": "triangle",
        "curve-style": "straight", "source-endpoint": "50% 0", "target-endpoint": "-50% 0",
      },
    },
  ],
});

function positionsOf(ids) {
  const shown = new Set(ids), positions = new Map(), depths = new Map();
  const inputsOf = (id) => nodes.get(id).inputs.filter((each) => shown.has(each));
  const neighbours = (id) => [...inputsOf(id), ...nodes.get(id).readers.filter((each) => shown.has(each))];
  // The ids are in build order, so each one's inputs have their depths already.
  for (const id of ids) depths.set(id, Math.max(-1, ...inputsOf(id).map((each) => depths.get(each))) + 1);
  let top = 0;
  for (const first of ids) {
    if (positions.has(first)) continue;
    const columns = [];
    for (const id of new Set([first, ...reach(first, neighbours)])) (columns[depths.get(id)] ??= []).push(id);
    let bottom = top;
    columns.forEach((column, depth) => {
      const level = (id) => inputsOf(id).reduce((sum, each, _, all) => sum + positions.get(each).y / all.length, 0);
      let y = top - ROW_GAP;
      for (const id of column.sort((a, b) => level(a) - level(b))) {
        y = Math.max(y + ROW_GAP, depth ? top + Math.round((level(id) - top) / ROW_GAP) * ROW_GAP : top);
        positions.set(id, { x: depth * COLUMN_GAP, y });
      }
      bottom = Math.max(bottom, y);
    });
    top = bottom + 1.6 * ROW_GAP;
  }
  return positions;
}

const clipped = (text) => (text.length > 35 ? `${text.slice(0, 34)}…` : text);

// `notes` has a second line for some nodes, in place of the lens's.
function drawGraph(ids, selected, lens, notes) {
  const positions = positionsOf(ids);
  const edges = ids.flatMap((target) =>
    nodes.get(target).inputs.filter((source) => positions.has(source)).map((source) => ({ data: { source, target } })));
  const boxes = ids.map((id) => {
    const node = nodes.get(id);
    const facts = { id, isSelected: id === selected, isReader: Boolean(node.reads), isRefused: node.gate === "refused" };
    return { data: { ...facts, ...looksOf(node, lens, notes) }, position: positions.get(id) };
  });
  graph.resize();
  graph.batch(() => {
    graph.elements().remove();
    graph.add([...boxes, ...edges]);
  });
  graph.fit(24);
  if (selected && graph.zoom() < READABLE_ZOOM) {
    graph.zoom(READABLE_ZOOM);
    showAround(graph.getElementById(selected));
  }
}

// Centres on a node, but not so far that the view is empty on one side while tables are cut off on the other.
function showAround(node) {
  graph.center(node);
  const box = graph.elements().renderedBoundingBox();
  const shift = (low, high, size) =>
    high - low < size ? (size - high - low) / 2 : Math.min(0, 16 - low) + Math.max(0, size - 16 - high);
  graph.panBy({ x: shift(box.x1, box.x2, graph.width()), y: shift(box.y1, box.y2, graph.height()) });
}

function recolourGraph(lens, notes) {
  graph.batch(() => graph.nodes().forEach((box) => void box.data(looksOf(nodes.get(box.id()), lens, notes))));
}

function looksOf(node, lens, notes) {
  const note = notes.get(node.id) ?? LENSES[lens].note?.(node);
  return { colour: colourOf(node, lens), label: [node.name, note].filter(Boolean).map(clipped).join("\n") };
}

"use strict";
// Draws a set of tables, across or down as fits best. The layout is one pass, since a general one takes minutes at this size.

const NODE_WIDTH = 244, READABLE_ZOOM = 0.62;
const ACROSS = { step: 290, lane: 54, place: (step, lane) => ({ x: step, y: lane }), from: "50% 0", to: "-50% 0", bend: 60 };
const DOWN = { step: 80, lane: 264, place: (step, lane) => ({ x: lane, y: step }), from: "0 50%", to: "0 -50%", bend: 280 };

const graph = cytoscape({
  container: document.getElementById("graph"),
  autoungrabify: true,
  autounselectify: true,
  boxSelectionEnabled: false,
  maxZoom: 1.1,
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
        "curve-style": "straight", "source-endpoint": "data(from)", "target-endpoint": "data(to)",
      },
    },
    { selector: "edge[bend]", style: { "curve-style": "unbundled-bezier", "control-point-distances": "data(bend)" } },
  ],
});

// Each table's step along the flow, and its lane across it.
function cellsOf(ids) {
  const shown = new Set(ids), cells = new Map(), depths = new Map();
  const inputsOf = (id) => nodes.get(id).inputs.filter((each) => shown.has(each));
  const neighbours = (id) => [...inputsOf(id), ...nodes.get(id).readers.filter((each) => shown.has(each))];
  // The ids are in build order, so each one's inputs have their depths already.
  for (const id of ids) depths.set(id, Math.max(-1, ...inputsOf(id).map((each) => depths.get(each))) + 1);
  let top = 0;
  for (const first of ids) {
    if (cells.has(first)) continue;
    const columns = [];
    for (const id of new Set([first, ...reach(first, neighbours)])) (columns[depths.get(id)] ??= []).push(id);
    let bottom = top;
    columns.forEach((column, depth) => {
      const level = (id) => inputsOf(id).reduce((sum, each, _, all) => sum + cells.get(each).lane / all.length, 0);
      let lane = top - 1;
      for (const id of column.sort((a, b) => level(a) - level(b))) {
        lane = Math.max(lane + 1, depth ? top + Math.floor(level(id) - top + 0.01) : top);
        cells.set(id, { step: depth, lane });
      }
      bottom = Math.max(bottom, lane);
    });
    top = bottom + 1.6;
  }
  return cells;
}

const clipped = (text) => (text.length > 35 ? `${text.slice(0, 34)}…` : text);

// `notes` has a second line for some nodes, in place of the lens's.
function drawGraph(ids, selected, lens, notes) {
  graph.resize();
  const cells = cellsOf(ids), way = bestWay([...cells.values()]);
  const edge = (source, target) => {
    const [start, end] = [cells.get(source), cells.get(target)];
    // An edge along a lane would be hidden by the tables between its ends.
    const isHidden = end.step - start.step > 1 && start.lane === end.lane;
    return { data: { source, target, from: way.from, to: way.to, ...(isHidden && { bend: way.bend }) } };
  };
  const edges = ids.flatMap((id) => nodes.get(id).inputs.filter((each) => cells.has(each)).map((each) => edge(each, id)));
  const boxes = ids.map((id) => {
    const node = nodes.get(id), { step, lane } = cells.get(id);
    const facts = { id, isSelected: id === selected, isReader: Boolean(node.reads), isRefused: node.gate === "refused" };
    return { data: { ...facts, ...looksOf(node, lens, notes) }, position: way.place(step * way.step, lane * way.lane) };
  });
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

function bestWay(cells) {
  const count = (key) => cells.reduce((most, cell) => Math.max(most, cell[key]), 0) + 1;
  const zoom = (way) => {
    const size = way.place(count("step") * way.step, count("lane") * way.lane);
    return Math.min(1, graph.width() / size.x, graph.height() / size.y);
  };
  return zoom(DOWN) > zoom(ACROSS) ? DOWN : ACROSS;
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

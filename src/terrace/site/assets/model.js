"use strict";
// The project as a graph of tables and their outside readers, and the lenses that colour it.

const nodes = new Map(FACTS.tables.map((table) => [table.name, { ...table, id: table.name, readers: [] }]));
for (const reader of FACTS.readers) {
  const id = `${reader.kind}:${reader.name}`;
  nodes.set(id, { ...reader, id, layer: reader.kind, inputs: Object.keys(reader.reads), readers: [], columns: [] });
}
for (const node of nodes.values()) {
  for (const input of node.inputs) nodes.get(input).readers.push(node.id);
}

function reach(start, neighbours, steps = Infinity) {
  const reached = new Set();
  for (let frontier = [start], step = 0; frontier.length && step < steps; step++) {
    frontier = [...new Set(frontier.flatMap(neighbours))].filter((each) => !reached.has(each));
    frontier.forEach((each) => reached.add(each));
  }
  return [...reached];
}

const upstream = (id, steps) => reach(id, (each) => nodes.get(each).inputs, steps);
const downstream = (id, steps) => reach(id, (each) => nodes.get(each).readers, steps);

// A column is written `table.column`. A table's name has no dot.
const splitColumn = (key) => [key.slice(0, key.indexOf(".")), key.slice(key.indexOf(".") + 1)];
const columnSources = new Map();
const columnReaders = new Map();
for (const table of FACTS.tables) {
  for (const column of table.columns) {
    const sources = column.sources.map(splitColumn).map(([input, name]) => {
      const stagedAs = nodes.get(input).stagedAs ?? {};
      return `${input}.${Object.hasOwn(stagedAs, name) ? stagedAs[name] : name}`;
    });
    const key = `${table.name}.${column.name}`;
    columnSources.set(key, sources);
    for (const source of sources) columnReaders.set(source, [...(columnReaders.get(source) ?? []), key]);
  }
}

function columnLineage(key) {
  const from = reach(key, (each) => columnSources.get(each) ?? []);
  const to = reach(key, (each) => columnReaders.get(each) ?? []);
  const held = [key, ...to].map(splitColumn);
  const uses = (reader) =>
    held.some(([table, name]) => {
      const listed = Object.hasOwn(reader.reads, table) && reader.reads[table];
      return listed && (!listed.length || listed.includes(name));
    });
  return { from, to, readers: [...nodes.values()].filter((node) => node.reads && uses(node)).map((node) => node.id) };
}

const NEUTRAL = "#e3e6ea";
const GOOD = "#bfe5c8", WARM = "#fbe3a1", BAD = "#f5a3a3", COOL = "#c3dcf5";
const LAYERS = {
  raw: "#e6c3a1", staging: "#d9dee4", snapshots: "#c8d3e6", modelling: "#b4c2d1",
  reporting: "#f8e49b", published: "#efc24f", metric: "#dccbf0", exposure: "#bfe5dc",
};
const owners = [...new Set([...nodes.values()].map((node) => node.owner).filter(Boolean))].sort();
const LENSES = {
  layer: { colours: new Map(Object.entries(LAYERS)), of: (node) => node.layer },
  grain: {
    colours: new Map(Object.entries(LAYERS)),
    of: (node) => node.layer,
    note: (node) => node.grain && `per ${node.grain.join(", ")}`,
  },
  gates: {
    colours: new Map(Object.entries({ passed: GOOD, warning: WARM, waived: COOL, refused: BAD, unchecked: NEUTRAL })),
    of: (node) => node.gate,
    note: (node) => node.gate,
  },
  freshness: {
    colours: new Map(Object.entries({ fresh: GOOD, follows: COOL, stale: WARM, late: "#f7bd8b", refused: BAD, blocked: "#e6c9d8", waiting: NEUTRAL })),
    of: (node) => node.freshness,
    note: (node) => node.freshness,
  },
  owner: {
    colours: new Map(owners.map((owner, index) => [owner, `hsl(${Math.round(index * 137.5) % 360}, 60%, 82%)`])),
    of: (node) => node.owner,
    note: (node) => node.owner,
  },
};
const colourOf = (node, lens) => LENSES[lens].colours.get(LENSES[lens].of(node)) ?? "#f6f7f8";

"use strict";
// Finds tables and columns by name or description. `/` starts, the arrows choose, Enter goes and Escape leaves.

const RESULTS_SHOWN = 30;
const searchBox = document.getElementById("search"), results = document.getElementById("results");
const entries = [...nodes.values()].flatMap((node) => [
  { name: node.name, where: node.layer, description: node.description ?? "", href: address("map", node.id), rank: 0 },
  ...node.columns.map((column) => ({
    name: column.name, where: node.name, description: column.description, href: address("map", node.id, column.name), rank: 1,
  })),
]).map((entry) => ({ ...entry, key: folded(entry.name), text: folded(`${entry.name} ${entry.where} ${entry.description}`) }));
let found = [], chosen = 0;

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[_.]/g, " ");
}

function search(query) {
  const whole = folded(query).trim(), words = whole.split(/\s+/);
  const score = (entry) => entry.rank + (entry.key === whole ? 0 : words.every((word) => entry.key.includes(word)) ? 2 : 4);
  const matching = whole ? entries.filter((entry) => words.every((word) => entry.text.includes(word))) : [];
  return matching.sort((a, b) => score(a) - score(b)).slice(0, RESULTS_SHOWN);
}

function showResults() {
  const items = found.map((entry, index) => {
    const item = element("li", { id: `result-${index}`, role: "option", ariaSelected: String(index === chosen) },
      element("b", {}, entry.name), " ", element("span", { className: "quiet" }, entry.where),
      entry.description && element("div", {}, entry.description));
    item.onmousedown = () => goTo(entry);
    return item;
  });
  results.replaceChildren(...(items.length ? items : [element("li", { className: "quiet" }, "Nothing matches.")]));
  results.hidden = !searchBox.value.trim();
  searchBox.ariaExpanded = String(!results.hidden);
  searchBox.setAttribute("aria-activedescendant", items[chosen]?.id ?? "");
  items[chosen]?.scrollIntoView({ block: "nearest" });
}

function goTo(entry) {
  searchBox.value = "";
  searchBox.blur();
  location.hash = entry.href;
}

searchBox.oninput = searchBox.onfocus = () => {
  [found, chosen] = [search(searchBox.value), 0];
  showResults();
};
searchBox.onblur = () => {
  results.hidden = true;
  searchBox.ariaExpanded = "false";
};
searchBox.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && found.length) {
    event.preventDefault();
    chosen = (chosen + step + found.length) % found.length;
    showResults();
  } else if (event.key === "Enter" && found.length) {
    event.preventDefault();
    goTo(found[chosen]);
  } else if (event.key === "Escape") {
    searchBox.blur();
  }
};
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== searchBox) {
    event.preventDefault();
    searchBox.focus();
  }
});

"use strict";
// The panel beside the graph, and each table's page. Users' words only ever become text nodes.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;
const number = (count) => count.toLocaleString("en");
const badge = (text, kind = text) => element("span", { className: `badge ${kind}` }, text);
const section = (title, ...children) => element("section", {}, element("h2", {}, title), children);
const nodeLink = (id, view = "map") => element("a", { href: address(view, id) }, nodes.get(id).name);
function columnLink(key) {
  const [table, name] = splitColumn(key);
  return element("a", { href: address("map", table, name) }, element("span", { className: "quiet" }, `${table}.`), element("wbr"), name);
}
const docsOf = (node) => `${FACTS.docsUrl}/tables/${encodeURIComponent(node.name)}/index.html`;

function list(items, most = 40) {
  const item = (each) => element("li", {}, each);
  const rest = items.length > most && element("details", {}, element("summary", {}, `${items.length - most} more`),
    element("ul", { className: "plain" }, items.slice(most).map(item)));
  return items.length ? [element("ul", { className: "plain" }, items.slice(0, most).map(item)), rest]
    : element("p", { className: "quiet" }, "Nothing.");
}

// A column with nothing in it is left out.
function table(headings, rows) {
  const cells = rows.map((row) => row.map((cell) => element("td", {}, cell)));
  const isFilled = headings.map((_, index) => cells.some((row) => row[index].textContent));
  const line = (row) => element("tr", {}, row.filter((_, index) => isFilled[index]));
  return element("table", {},
    element("thead", {}, line(headings.map((heading) => element("th", {}, heading)))),
    element("tbody", {}, cells.map(line)));
}

function layerBadge(node) {
  const made = badge(node.layer, "layer");
  made.style.background = LAYERS[node.layer];
  return made;
}

function heading(node, tag) {
  return [
    element(tag, {}, node.name),
    element("p", { className: "badges" }, layerBadge(node), node.gate && badge(`gate: ${node.gate}`, node.gate),
      node.freshness && node.freshness !== node.gate && badge(node.freshness), node.withdrawn && badge("withdrawn", "refused")),
    (node.description ?? "").split("\n\n").filter(Boolean).map((text) => element("p", {}, text)),
    [node.late, ...(node.why ?? []).filter((why) => why !== node.late)].filter(Boolean)
      .map((text) => element("p", { className: "notice" }, text)),
  ];
}

function overviewPanel() {
  const those = (test) => FACTS.tables.filter(test).map((each) => nodeLink(each.name, "table"));
  const group = (title, links) => links.length > 0 && section(title, list(links, 12));
  const refused = those((each) => each.gate === "refused" || each.withdrawn);
  return [
    element("h1", {}, `${number(FACTS.tables.length)} tables`),
    element("p", {}, "Choose a table to see what it is made from and what it reaches."),
    !refused.length && element("p", {}, badge("No gate is red", "passed")),
    group("Refused or withdrawn", refused),
    group("Late", those((each) => each.late)),
    group("Published products", those((each) => each.layer === "published")),
    section("The layers", element("dl", { className: "stacked" }, Object.entries(FACTS.promises).map(([layer, promise]) =>
      [element("dt", {}, layerBadge({ layer })), element("dd", {}, promise)]))),
  ];
}

function nodePanel(node) {
  const after = downstream(node.id);
  const isReader = (id) => Boolean(nodes.get(id).reads);
  return [
    heading(node, "h1"),
    element("p", {}, element("a", { id: "open", className: "button", href: address("table", node.id) }, "Open its page")),
    node.columns.length > 0 && section("Trace a column",
      list(node.columns.map((column) => element("a", { href: address("map", node.id, column.name) }, column.name)))),
    section("Made from", list(upstream(node.id).map((id) => nodeLink(id)))),
    !node.reads && section("Reaches", list(after.filter((id) => !isReader(id)).map((id) => nodeLink(id)))),
    !node.reads && section("Exposures and metrics", list(after.filter(isReader).map((id) => nodeLink(id)))),
  ];
}

function columnPanel(node, column, lineage) {
  return [
    element("h1", {}, column.name),
    element("p", {}, `${column.type}, in `, nodeLink(node.id), " ", column.isPersonal && badge("personal")),
    column.description && element("p", {}, column.description),
    node.isTraced === false && element("p", { className: "notice" }, "This job is not traced. `terrace site` traces it."),
    section("Comes from", list(lineage.from.map(columnLink))),
    section("Goes to", list(lineage.to.map(columnLink))),
    section("Exposures and metrics", list(lineage.readers.map((id) => nodeLink(id)))),
  ];
}

function tablePage(node) {
  const said = {
    "One row per": node.grain?.join(", "),
    "Its layer's promise": FACTS.promises[node.layer],
    Rows: node.rows == null ? null : number(node.rows),
    Files: node.patterns?.join(", "),
    "Newest delivery": node.delivered,
    Owner: node.owner,
    Consumer: node.consumer,
    Basis: node.basis,
    "Only people in": node.allowList,
    Schema: node.schema,
    Block: node.block,
    Extracts: node.extracts?.join(", "),
    Tags: node.tags?.join(", "),
    Reads: node.inputs.length > 0 && spaced(node.inputs.map((id) => nodeLink(id, "table"))),
    "Read by": node.readers.length > 0 && spaced(node.readers.map((id) => nodeLink(id, "table"))),
  };
  const checks = node.checks && section("Checks", checksOf(node));
  return [
    heading(node, "h1"),
    element("p", {}, element("a", { className: "button", href: address("map", node.id) }, "Show its lineage")),
    element("dl", {}, Object.entries(said).filter(([, value]) => value)
      .map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    node.gate === "refused" && checks,
    node.accounts && section("Where the rows went", fatesOf(node.accounts)),
    node.calendar && section("Deliveries", calendarOf(node.calendar)),
    node.columns.length > 0 && section("Columns", columnsOf(node)),
    node.gate !== "refused" && checks,
    node.query && section("Query", copyable(node.query)),
    node.code && section("Code", node.file && element("p", { className: "quiet" }, node.file), element("pre", {}, node.code)),
  ];
}

const spaced = (links) => links.flatMap((link, index) => (index ? [", ", link] : [link]));

function columnsOf(node) {
  const named = (key) => (node.inputs.length > 1 ? key : splitColumn(key)[1]);
  return table(["Column", "Type", "Meaning", "Made from"], node.columns.map((column) => [
    [element("a", { href: address("map", node.id, column.name) }, column.name), " ",
      node.grain?.includes(column.name) && badge("key"), " ", column.isPersonal && badge("personal")],
    column.type,
    [column.description, Object.entries(column.facts).map(([name, value]) => element("div", { className: "quiet" }, `${name}: ${value}`))],
    element("span", { className: "quiet" }, column.sources.slice(0, 4).map(named).join(", "), column.sources.length > 4 && ", …"),
  ]));
}

function checksOf(node) {
  const rows = node.checks.map((check) => [
    badge(check.result),
    [check.name, check.about && element("div", { className: "quiet" }, check.about)],
    check.isPromise ? "the layer" : "its suite",
    !["passed", "unchecked"].includes(check.result) && node.hasDocs && element("a", { className: "why", href: docsOf(node) },
      check.unexpected ? `${number(check.unexpected)} at fault: see why` : "See why"),
  ]);
  return [
    rows.length ? table(["Latest result", "Check", "From", ""], rows) : element("p", { className: "quiet" }, "It has not been checked yet."),
    node.hasDocs && element("p", {}, element("a", { href: docsOf(node) }, "Its results in Data Docs")),
  ];
}

function fatesOf(accounts) {
  const fates = ["kept", "superseded", "rejected", "held", ...(accounts.erased ? ["erased"] : [])];
  const parts = fates.filter((fate) => accounts[fate]).map((fate) => {
    const part = element("span", { className: fate, title: fate });
    part.style.flexGrow = accounts[fate];
    return part;
  });
  return [
    element("div", { className: "bar" }, parts),
    element("p", {}, `${number(accounts.raw)} raw rows = `,
      fates.map((fate, index) => [index > 0 && " + ", badge(`${number(accounts[fate])} ${fate}`, fate)])),
  ];
}

function calendarOf(days) {
  const months = [...new Set(Object.keys(days).map((day) => day.slice(0, 7)))].reverse();
  const row = (month) => {
    const length = new Date(Date.UTC(month.slice(0, 4), month.slice(5), 0)).getUTCDate();
    const cells = Array.from({ length }, (_, index) => {
      const day = `${month}-${String(index + 1).padStart(2, "0")}`;
      const [state, files] = days[day] ?? [];
      const title = state ? `${day}: ${state}${files ? `, ${files} file${files > 1 ? "s" : ""}` : ""}` : day;
      return element("span", { className: `day ${state ?? ""}`, title, ariaLabel: title }, String(index + 1));
    });
    return element("div", { className: "month" }, element("b", {}, month), cells);
  };
  const count = (state) => Object.values(days).filter(([each]) => each === state).length;
  const troubled = Object.entries(days).filter(([, [state]]) => state === "missing" || state === "held").reverse();
  return months.length ? [
    element("p", { className: "badges" }, ["arrived", "missing", "held", "withdrawn"].map((state) => badge(`${count(state)} ${state}`, state))),
    months.slice(0, 18).map(row),
    months.length > 18 && element("details", {}, element("summary", {}, "Earlier months"), months.slice(18).map(row)),
    troubled.length > 0 && list(troubled.map(([day, [state]]) => `${day}: ${state}`), 5),
  ] : element("p", { className: "quiet" }, "No file has arrived yet.");
}

function copyable(text) {
  const shown = element("pre", {}, text);
  const button = element("button", { type: "button", className: "copy" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(shown);
    // A page that is served over plain HTTP has no clipboard, and the text is then left selected.
    const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Press Ctrl+C";
  };
  return element("div", { className: "copyable" }, button, shown);
}

// Turns the page's data into objects. Subsystems, files, symbols and records each have a `title`, a `detail` and a
// `route`, and are called parts. Python has already worked out which links are calls and what each may reach.

const data = JSON.parse(document.getElementById("data").textContent);

const TYPE_KINDS = new Set(["class", "interface", "struct", "enum", "trait"]);
const VALUE_KINDS = new Set(["field", "variable", "constant", "heading"]);
const REASON_TEXTS = {
  several: "one of several meanings",
  dispatch: "through a base that this overrides",
  name: "same name only",
};

const formatNumber = (count) => count.toLocaleString("en");
const pluralize = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const sumBy = (items, value) => items.reduce((sum, item) => sum + value(item), 0);
const sortDescending = (items, value) => [...items].sort((first, second) => value(second) - value(first));
const route = (...segments) =>
  `#/${segments.map((segment) => encodeURIComponent(segment).replaceAll("%2F", "/")).join("/")}`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Builds an object from each row of a table that is stored as columns. */
function readRows(table, makeObject = () => ({})) {
  const names = Object.keys(table).filter((name) => !name.endsWith("Texts"));
  return table[names[0]].map((_, index) => {
    const row = makeObject();
    for (const name of names) row[name] = table[`${name}Texts`]?.[table[name][index]] ?? table[name][index];
    return row;
  });
}

class CodePart {
  uses = [];
  usedBy = [];
  records = [];
}

class Subsystem extends CodePart {
  files = [];
  get subsystem() {
    return this;
  }
  get title() {
    return this.name;
  }
  get route() {
    return route("subsystem", this.key);
  }
  get detail() {
    if (!this.code) return pluralize(this.size, "file");
    return `${pluralize(this.code, "file")} · ${pluralize(this.lines, "line")}`;
  }
  get symbols() {
    return this.files.flatMap((file) => file.symbols);
  }
}

class SourceFile extends CodePart {
  symbols = [];
  get container() {
    return this.subsystem;
  }
  get title() {
    return this.path;
  }
  get route() {
    return route("file", this.path);
  }
  get detail() {
    return pluralize(this.lines, "line");
  }
}

class Definition extends CodePart {
  members = [];
  // Each of these groups holds calls that may reach this symbol, for one reason.
  callGroups = [];
  get subsystem() {
    return this.file.subsystem;
  }
  get container() {
    return this.parent ?? this.file;
  }
  get title() {
    return this.label || this.file.path;
  }
  get detail() {
    return `${this.file.path}:${this.line}`;
  }
  /** The route goes by name, so that a link outlasts edits. Only a later symbol of the same name adds its line. */
  get route() {
    if (!this.label) return this.file.route;
    const isFirst = this === this.file.symbols.find((symbol) => symbol.label === this.label);
    return `${route("symbol", this.file.path)}:${encodeURIComponent(this.label)}${isFirst ? "" : `:${this.line}`}`;
  }
}

class MemoryRecord {
  get route() {
    return route(this.kind, this.id);
  }
  get detail() {
    return `${this.type} · ${new Date(this.updated).toISOString().slice(0, 10)}`;
  }
}

/** Adds each link of a table to the `uses` and `usedBy` of the parts at its ends. */
function connect(table, parts) {
  for (const link of readRows(table)) {
    link.source = parts[link.source];
    link.target = parts[link.target];
    link.source.uses.push(link);
    link.target.usedBy.push(link);
  }
}

/** Fills in a label that the data leaves out because it is the parent's label and the name. */
function fillLabel(symbol) {
  symbol.label ||= symbol.parent ? `${fillLabel(symbol.parent)}.${symbol.name}` : symbol.name;
  return symbol.label;
}

const subsystems = readRows(data.subsystems, () => new Subsystem());
const files = readRows(data.files, () => new SourceFile());
const symbols = readRows(data.symbols, () => new Definition());
const records = data.records.map((record) => Object.assign(new MemoryRecord(), record));

// Steps of the golden angle keep any number of hues apart.
subsystems.forEach((subsystem, index) => (subsystem.hue = (215 + index * 137.5) % 360));
for (const file of files) {
  file.subsystem = subsystems[file.subsystem];
  file.subsystem.files.push(file);
}
symbols.forEach((symbol, index) => {
  symbol.file = files[symbol.file];
  symbol.parent = symbol.parent ? symbols[index - symbol.parent] : null;
  symbol.parent?.members.push(symbol);
  if (symbol.name) symbol.file.symbols.push(symbol);
  else symbol.file.module = symbol;
});
symbols.forEach(fillLabel);

connect(data.subsystemLinks, subsystems);
connect(data.fileLinks, files);
connect(data.links, symbols);
const callsByGroup = groupBy(readRows(data.groupCalls), (call) => call.group);
for (const { group, target, reason } of readRows(data.groupTargets)) {
  symbols[target].callGroups.push({ reason, calls: callsByGroup.get(group) });
}
for (const record of records) {
  for (const place of record.places) {
    place.part = symbols[place.symbol] ?? files[place.file];
    for (const part of [symbols[place.symbol], files[place.file], files[place.file]?.subsystem]) {
      if (part && part.records.at(-1) !== record) part.records.push(record);
    }
  }
}

const isOutermost = (symbol) => symbol.kind !== "namespace" && (!symbol.parent || symbol.parent.kind === "namespace");
const rankWithMembers = (symbol) => symbol.rank + sumBy(symbol.members, (member) => member.rank);

/** Returns the types and functions that most of the code depends on. A type says more, so it counts three times. */
function mostCentral(candidates, count) {
  const weight = (symbol) => rankWithMembers(symbol) * (TYPE_KINDS.has(symbol.kind) ? 3 : 1);
  const isWorthNaming = (symbol) =>
    isOutermost(symbol) && !VALUE_KINDS.has(symbol.kind) && !symbol.name.startsWith("_");
  return sortDescending(candidates.filter(isWorthNaming), weight).slice(0, count);
}

/** Merges the links that have the same symbol at one end, "source" or "target". The product's own code comes first. */
function mergeByEnd(links, end) {
  const merged = [...groupBy(links, (link) => link[end]).values()].map((group) => ({
    ...group[0],
    part: group[0][end],
    count: sumBy(group, (link) => link.count),
  }));
  return sortDescending(merged, (link) => Number(link.part.subsystem.own));
}

/** Returns the links from a symbol's certain callers, from its possible callers, and from its other users. */
function callersOf(symbol) {
  const calls = symbol.usedBy.filter((link) => link.role === "call");
  const certain = calls.filter((link) => !link.possible);
  const certainCallers = new Set(certain.map((link) => link.source));
  const isFromAnother = (link) => !certainCallers.has(link.source);
  const possible = calls.filter((link) => link.possible).map((link) => ({ ...link, reason: "several" }));
  for (const { reason, calls } of symbol.callGroups) {
    for (const call of calls) possible.push({ ...call, source: symbols[call.source], possible: true, reason });
  }
  const reasons = Object.keys(REASON_TEXTS);
  const likeliestFirst = sortDescending(possible.filter(isFromAnother), (link) => -reasons.indexOf(link.reason));
  return {
    resolved: mergeByEnd(certain, "source"),
    possible: mergeByEnd(likeliestFirst, "source"),
    others: symbol.usedBy.filter((link) => link.role !== "call" && isFromAnother(link)),
  };
}

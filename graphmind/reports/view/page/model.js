// The project as objects. Subsystems, files, symbols and records each have a `title`, a `detail` and a `route`.

const data = JSON.parse(document.getElementById("data").textContent);

const TYPES = new Set(["class", "interface", "struct", "enum", "trait"]);
const VALUES = new Set(["field", "variable", "constant", "heading"]);
const CALLS = new Set(["calls", "constructs"]);
const BASES = new Set(["extends", "implements"]);

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const total = (items, value) => items.reduce((sum, item) => sum + value(item), 0);
const largest = (items, value) => [...items].sort((a, b) => value(b) - value(a));
const route = (...parts) => `#/${parts.map((it) => encodeURIComponent(it).replaceAll("%2F", "/")).join("/")}`;

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    groups.get(name)?.push(item) ?? groups.set(name, [item]);
  }
  return groups;
}

/** Builds an object from each row of a table that is stored as columns. */
function rows(table, make) {
  const names = Object.keys(table).filter((name) => name !== "kinds" && !name.endsWith("Texts"));
  return table[names[0]].map((_, at) => {
    const row = make(at);
    for (const name of names) row[name] = table[`${name}Texts`]?.[table[name][at]] ?? table[name][at];
    return row;
  });
}

class Part {
  uses = [];
  usedBy = [];
  records = [];
}

class Subsystem extends Part {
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
    return this.code ? `${counted(this.code, "file")} · ${counted(this.lines, "line")}` : counted(this.size, "file");
  }
  get symbols() {
    return this.files.flatMap((file) => file.symbols);
  }
}

class SourceFile extends Part {
  symbols = [];
  get up() {
    return this.subsystem;
  }
  get title() {
    return this.path;
  }
  get route() {
    return route("file", this.path);
  }
  get detail() {
    return counted(this.lines, "line");
  }
}

class Definition extends Part {
  members = [];
  get subsystem() {
    return this.file.subsystem;
  }
  get up() {
    return this.parent ?? this.file;
  }
  get title() {
    return this.label || this.file.path;
  }
  get detail() {
    return `${this.file.path}:${this.line}`;
  }
  /** By name rather than by line, so that a link outlasts edits. Only later namesakes need their line. */
  get route() {
    if (!this.label) return this.file.route;
    const first = this.file.symbols.find((it) => it.label === this.label);
    return `${route("symbol", this.file.path)}:${encodeURIComponent(this.label)}${first === this ? "" : `:${this.line}`}`;
  }
}

class Remembered {
  get route() {
    return route(this.kind, this.id);
  }
  get detail() {
    return `${this.type} · ${new Date(this.updated).toISOString().slice(0, 10)}`;
  }
}

function connect(table, parts) {
  return rows(table, () => ({})).map((link) => {
    (link.source = parts[link.source]).uses.push(link);
    (link.target = parts[link.target]).usedBy.push(link);
    return link;
  });
}

const subsystems = rows(data.subsystems, () => new Subsystem());
const files = rows(data.files, () => new SourceFile());
const symbols = rows(data.symbols, () => new Definition());
const records = data.records.map((record) => Object.assign(new Remembered(), record));

// Steps of the golden angle keep any number of hues apart.
subsystems.forEach((subsystem, at) => (subsystem.hue = (215 + at * 137.5) % 360));
for (const file of files) (file.subsystem = subsystems[file.subsystem]).files.push(file);
symbols.forEach((symbol, at) => {
  symbol.file = files[symbol.file];
  symbol.parent = symbol.parent ? symbols[at - symbol.parent] : null;
  symbol.parent?.members.push(symbol);
  if (symbol.name) symbol.file.symbols.push(symbol);
  else symbol.file.module = symbol;
});
const labelOf = (it) => (it.label ||= it.parent ? `${labelOf(it.parent)}.${it.name}` : it.name);
symbols.forEach(labelOf);

connect(data.subsystemLinks, subsystems);
connect(data.fileLinks, files);
for (const link of connect(data.links, symbols)) {
  link.kind = data.links.kinds[link.kind];
  link.receiver = link.receiver ? symbols[link.receiver] : null;
}
const guesses = grouped(
  rows(data.guesses, () => ({})),
  (guess) => guess.name,
);
for (const record of records) {
  for (const place of record.places) {
    place.part = symbols[place.symbol] ?? files[place.file];
    const holders = [symbols[place.symbol], files[place.file], files[place.file]?.subsystem];
    for (const holder of holders) if (holder && holder.records.at(-1) !== record) holder.records.push(record);
  }
}

const isOutermost = (it) => it.kind !== "namespace" && (!it.parent || it.parent.kind === "namespace");

/** The types and functions that most of the code leans on. A type counts with its members. */
function leading(among, most) {
  const weight = (it) => (it.rank + total(it.members, (member) => member.rank)) * (TYPES.has(it.kind) ? 3 : 1);
  const named = among.filter((it) => isOutermost(it) && !VALUES.has(it.kind) && !it.name.startsWith("_"));
  return largest(named, weight).slice(0, most);
}

function ancestorsOf(type) {
  const found = new Set([type]);
  for (const each of found) for (const link of each.uses) if (BASES.has(link.kind)) found.add(link.target);
  found.delete(type);
  return found;
}

/** One link for each symbol at the other end: the first, with the count of them all. The product's own code leads. */
function byEnd(links, end) {
  const merged = [...grouped(links, (link) => link[end]).values()].map((same) => ({
    ...same[0],
    part: same[0][end],
    count: total(same, (link) => link.count),
  }));
  return largest(merged, (link) => Number(link.part.subsystem.own));
}

/** Who calls a symbol for certain, who may, and who only mentions it. */
function callersOf(symbol) {
  const runs = (link) => CALLS.has(link.kind) || (link.kind === "references" && symbol.kind === "property");
  const resolved = byEnd(
    symbol.usedBy.filter((link) => runs(link) && !link.possible),
    "source",
  );
  const doubted = (why) => (link) => ({ ...link, possible: true, why });
  const dispatched = symbol.uses
    .filter((link) => link.kind === "overrides")
    .flatMap((override) => {
      const bases = override.receiver && ancestorsOf(override.receiver);
      const fits = (type) => (bases ? bases.has(type) : ["trait", "interface"].includes(type.kind));
      return override.target.usedBy.filter((link) => runs(link) && link.receiver && fits(link.receiver));
    });
  const namesakes = (guesses.get(symbol.name) ?? [])
    .filter((it) => data.guesses.kinds[it.guess].includes(symbol.kind))
    .map((it) => ({ source: symbols[it.source], line: it.line, count: 1, kind: "calls" }))
    .filter((it) => it.source.file.family === symbol.file.family);
  const sure = new Set(resolved.map((link) => link.source));
  const doubts = [
    ...symbol.usedBy.filter((link) => runs(link) && link.possible).map(doubted("one of several meanings")),
    ...dispatched.map(doubted("through a base that this overrides")),
    ...namesakes.map(doubted("same name only")),
  ];
  const others = symbol.usedBy.filter((link) => !runs(link) && !sure.has(link.source));
  return {
    resolved,
    possible: byEnd(
      doubts.filter((link) => !sure.has(link.source)),
      "source",
    ),
    others,
  };
}

// The pages for code: the project, a subsystem, a file and a symbol. Each gives a diagram and its details.

const MOST_LAYERED = 30;
const MOST_IN_COLUMN = 13;

const strong = (style, text) => element(`span.${style}`, {}, text);
const HOVER = ["Point at a card for all that it ", ["uses", "uses"], " and ", ["used", "is used by"], "."];
const legend = (text) => [text, " ", ...HOVER.map((it) => (Array.isArray(it) ? strong(...it) : it))];
const ofMany = (caption, shown, all) => (shown.length < all.length ? `${caption} · ${shown.length} of ${number(all.length)}` : caption);

/** The folder that some paths share. */
function sharedFolder(paths) {
  let folder = paths[0]?.replace(/\{.*/, "").replace(/[^/]*$/, "") ?? "";
  while (!paths.every((path) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

/** A name without its folder, and the folder. A package's index is named for the package. */
function splitPath(path) {
  const [, folder, name] = /^(.*?)((?:[^/]*\/(?=(?:__init__|index|mod)\.\w+$))?[^/]*)$/s.exec(path);
  return [name, folder];
}

/** Until a card is pointed at, only each card's heaviest arrow out and in is drawn. */
function layered(cards) {
  const cardOf = new Map(cards.map((each) => [each.part, each]));
  const arrows = cards.flatMap((from) => from.part.uses
    .filter((link) => cardOf.has(link.target))
    .map((link) => ({ from, to: cardOf.get(link.target), count: link.count, possible: link.possible, faint: true })));
  for (const end of ["from", "to"]) {
    for (const same of grouped(arrows, (arrow) => arrow[end]).values()) largest(same, (it) => it.count)[0].faint = false;
  }
  return { cards, arrows, arrange: (aspect) => layers(cards, arrows, aspect) };
}

function bigCards(parts, titleOf) {
  const longest = Math.max(1, ...parts.map((part) => part.lines));
  return parts.map((part) => {
    const names = leading(part.symbols, 3).map((it) => it.name).join(", ");
    return card(part, [titleOf(part), names, part.detail], { width: 204, height: 72, share: part.lines / longest });
  });
}

const leadingRow = (symbol) => row(symbol, symbol.doc || symbol.detail);
const usesRow = (end) => (link) => row(link[end], counted(link.count, "use"));

function projectPage() {
  const own = subsystems.filter((it) => it.own);
  const shown = (own.length ? own : subsystems).slice(0, MOST_LAYERED);
  const folder = sharedFolder(shown.map((it) => it.name));
  const title = (it) => it.name.slice(folder.length).replace(/^\{(.*)\}$/, "$1").replace(/,(?! )/g, ", ");
  const code = own.flatMap((it) => it.files).filter((file) => file.language);
  const languages = largest([...grouped(code, (file) => file.language)], ([, same]) => total(same, (it) => it.lines));
  const missing = Object.entries(data.leftOut).filter(([, count]) => count).map(([what, count]) => `${number(count)} ${what}`);
  return {
    title: data.scope ? `${data.project}: ${data.scope}` : data.project,
    diagram: layered(bigCards(shown, title)),
    legend: own.length ? legend(`${ofMany("Subsystems", shown, own)}: each builds on those below it.`) : [],
    details: [
      paragraph(languages.slice(0, 5).map(([language]) => language).join(", ")),
      !files.length && paragraph("The workspace has no files."),
      files.length > 0 && !own.length && paragraph("No file here is in a language that is parsed, so only folders and files are shown."),
      own.length > 0 && figures([[own.length, "subsystems"], [total(own, (it) => it.code), "code files"], [total(own, (it) => it.lines), "lines"]]),
      listing("Start here", leading(own.flatMap((it) => it.symbols), 8), leadingRow),
      listing("Latest in memory", records, (it) => recordRow(it), 3),
      listing("Subsystems", own),
      listing("Set apart", subsystems.filter((it) => !it.own), (it) => row(it, `${it.role} · ${it.detail}`)),
      missing.length > 0 && paragraph(`Left out of this page, as the least important: ${missing.join(", ")}.`),
    ],
  };
}

function subsystemPage(subsystem) {
  const all = largest(subsystem.files, (file) => file.rank + Number(Boolean(file.language)));
  const code = all.filter((file) => file.language);
  const shown = (code.length ? code : all).slice(0, MOST_LAYERED - 5);
  const folder = sharedFolder(shown.map((file) => file.path));
  return {
    diagram: layered(bigCards(shown, (file) => file.path.slice(folder.length))),
    legend: legend(`${ofMany("The most central files", shown, code)}.`),
    details: [
      paragraph(`${subsystem.own ? "subsystem" : subsystem.role} · ${subsystem.detail}`),
      listing("Start here", leading(subsystem.symbols, 6), leadingRow),
      recordsOn(subsystem),
      listing("Uses", subsystem.uses, usesRow("target"), 5),
      listing("Used by", subsystem.usedBy, usesRow("source"), 5),
      listing("Files", all),
    ],
  };
}

function filePage(file) {
  const defined = file.symbols.filter(isOutermost);
  const chosen = new Set(largest(defined, (it) => it.rank + total(it.members, (member) => member.rank)).slice(0, MOST_IN_COLUMN));
  const inner = defined.filter((it) => chosen.has(it)).map((it) => card(it, [it.name, `${it.kind} · line ${it.line}`], { main: true }));
  const middle = inner.length ? inner : [card(file, splitPath(file.path), { main: true })];
  const usedBy = largest(file.usedBy, (link) => Number(link.source.subsystem.own));
  const side = (links, end) => links.slice(0, MOST_IN_COLUMN).map((link) => card(link[end], splitPath(link[end].path), { count: link.count }));
  const [left, right] = [side(usedBy, "source"), side(file.uses, "target")];

  const within = (symbol) => [symbol, ...symbol.members.flatMap(within)];
  const between = (others, direction, end) => middle.flatMap((own) => {
    const links = inner.length ? within(own.part).flatMap((it) => it[direction]).filter((link) => !link.possible) : [];
    const byFile = grouped(links, (link) => link[end].file);
    return others.map((other) => ({ own, other, count: inner.length ? total(byFile.get(other.part) ?? [], (it) => it.count) : other.count }));
  }).filter((it) => it.count);
  const arrows = [
    ...between(left, "usedBy", "source").map((it) => ({ ...it, from: it.other, to: it.own })),
    ...between(right, "uses", "target").map((it) => ({ ...it, from: it.own, to: it.other })),
  ];
  for (const same of grouped(arrows, (arrow) => arrow.other).values()) {
    largest(same, (arrow) => arrow.count).forEach((arrow, at) => (arrow.faint = at > 0));
  }
  const captions = [ofMany("Used by", left, usedBy), inner.length ? ofMany("Defines", inner, defined) : "File", ofMany("Uses", right, file.uses)];
  return {
    diagram: { cards: [...left, ...middle, ...right], arrows, arrange: () => columns(...[left, middle, right].map((it, at) => [captions[at], it])) },
    legend: legend("Each file's heaviest use."),
    details: [
      paragraph([file.language || "file", file.detail, !file.subsystem.own && file.subsystem.role].filter(Boolean).join(" · ")),
      paragraph(file.module?.doc, "text"),
      recordsOn(file),
      listing("Defines", defined, memberRow),
      listing("Used by", usedBy, usesRow("source"), 6),
      listing("Uses", file.uses, usesRow("target"), 6),
    ],
  };
}

const memberRow = (it) => row(it, it.doc || it.signature || `${it.kind} · line ${it.line}`, it.name);
const siteOf = (link) => `${link.source.file.path}:${link.line || link.source.line}`;
const times = (link) => (link.count > 1 ? ` · ${number(link.count)} times` : "");
const userRow = (link) => row(link.part, `${siteOf(link)}${times(link)}${link.why ? ` · ${link.why}` : link.possible ? " · possible" : ""}`);
const usedRow = (link) => row(link.part, `${link.part.detail}${times(link)}${link.possible ? " · possible" : ""}`);

function symbolPage(symbol) {
  const { resolved, possible, others } = callersOf(symbol);
  const ofKind = (links, end, wanted) => byEnd(links.filter((link) => wanted(link.kind)), end);
  const related = (kind) => BASES.has(kind) || kind === "overrides";
  const [below, above] = [ofKind(symbol.usedBy, "source", related), ofKind(symbol.uses, "target", related)];
  const mentions = ofKind(others, "source", (kind) => !related(kind));
  const calls = ofKind(symbol.uses, "target", (kind) => kind === "calls");
  const named = ofKind(symbol.uses, "target", (kind) => kind === "references");

  // The product's own code comes first, and a few places are kept for the possible callers.
  const sure = byEnd([...resolved, ...below, ...mentions].filter((link) => link.source !== symbol), "source");
  const doubtful = possible.filter((link) => !sure.some((it) => it.part === link.part));
  const users = [...sure.slice(0, MOST_IN_COLUMN - Math.min(doubtful.length, 4)), ...doubtful].slice(0, MOST_IN_COLUMN);
  const members = largest(symbol.members.filter((it) => !VALUES.has(it.kind)), (it) => it.users)
    .map((it) => ({ target: it, kind: "member", count: 1 }));
  const used = byEnd([...above, ...calls, ...members, ...named].filter((link) => link.target !== symbol), "target");
  const side = (links) => links.map((link) => {
    const where = `${splitPath(link.part.file.path)[0]}:${link.part.line}`;
    return card(link.part, [link.part.title, `${link.possible ? "possibly " : ""}${link.kind} · ${where}`], { link, possible: link.possible });
  });
  const [left, right] = [side(users), side(used.slice(0, MOST_IN_COLUMN))];
  const self = card(symbol, [symbol.title, symbol.doc, `${symbol.kind} · line ${symbol.line}`].filter(Boolean), { main: true, height: 72 });
  const arrow = (from, to, { count, possible }) => ({ from, to, count, possible, label: count > 1 ? number(count) : "" });
  const outside = symbol.users - new Set(symbol.usedBy.filter((link) => !link.possible).map((link) => link.source)).size;
  const isType = TYPES.has(symbol.kind);
  return {
    diagram: {
      cards: [...left, self, ...right],
      arrows: [...left.map((it) => arrow(it, self, it.link)), ...right.map((it) => arrow(self, it, it.link))],
      arrange: () => columns([ofMany("Used by", left, [...sure, ...doubtful]), left], ["", [self]], [ofMany(members.length ? "Uses and members" : "Uses", right, used), right]),
    },
    legend: ["A solid arrow is certain. A dashed one is only possible."],
    details: [
      paragraph(`${symbol.kind} · ${symbol.detail}`),
      symbol.signature && element("pre", {}, symbol.signature),
      paragraph(symbol.doc, "text"),
      recordsOn(symbol),
      outside > 0 && paragraph(`${counted(outside, "more user")} of it ${outside > 1 ? "are" : "is"} not in this page: ask graphmind refs.`, "warn"),
      listing("Callers", resolved, userRow, 8),
      listing("Possible callers", possible, userRow, 5),
      listing("Calls", calls, usedRow, 8),
      listing(isType ? "Supertypes" : "Overrides", above, usedRow),
      listing(isType ? "Subtypes" : "Overridden by", below, usedRow, 6),
      listing("Members", symbol.members, memberRow),
      listing("Mentioned by", mentions, userRow, 5),
      listing("Mentions", named, usedRow, 5),
    ],
  };
}

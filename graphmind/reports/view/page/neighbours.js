// The pages for a file and for a symbol, each between what uses it and what it uses.

function filePage(file) {
  const defined = file.symbols.filter(isOutermost);
  const chosen = new Set(
    largest(defined, (it) => it.rank + total(it.members, (member) => member.rank)).slice(0, MOST_IN_COLUMN),
  );
  const inner = defined
    .filter((it) => chosen.has(it))
    .map((it) => card(it, [it.name, `${it.kind} · line ${it.line}`], { main: true }));
  const middle = inner.length ? inner : [card(file, splitPath(file.path), { main: true })];
  const usedBy = largest(file.usedBy, (link) => Number(link.source.subsystem.own));
  const side = (links, end) =>
    links.slice(0, MOST_IN_COLUMN).map((link) => card(link[end], splitPath(link[end].path), { count: link.count }));
  const [left, right] = [side(usedBy, "source"), side(file.uses, "target")];

  const within = (symbol) => [symbol, ...symbol.members.flatMap(within)];
  const between = (others, direction, end) =>
    middle
      .flatMap((own) => {
        const links = inner.length
          ? within(own.part)
              .flatMap((it) => it[direction])
              .filter((link) => !link.possible)
          : [];
        const byFile = grouped(links, (link) => link[end].file);
        return others.map((other) => ({
          own,
          other,
          count: inner.length ? total(byFile.get(other.part) ?? [], (it) => it.count) : other.count,
        }));
      })
      .filter((it) => it.count);
  const arrows = [
    ...between(left, "usedBy", "source").map((it) => ({ ...it, from: it.other, to: it.own })),
    ...between(right, "uses", "target").map((it) => ({ ...it, from: it.own, to: it.other })),
  ];
  for (const same of grouped(arrows, (arrow) => arrow.other).values()) {
    largest(same, (arrow) => arrow.count).forEach((arrow, at) => (arrow.faint = at > 0));
  }
  const captions = [
    ofMany("Used by", left, usedBy),
    inner.length ? ofMany("Defines", inner, defined) : "File",
    ofMany("Uses", right, file.uses),
  ];
  return {
    diagram: {
      cards: [...left, ...middle, ...right],
      arrows,
      arrange: () => columns(...[left, middle, right].map((it, at) => [captions[at], it])),
    },
    legend: legend("Each file's heaviest use."),
    details: [
      paragraph(
        [file.language || "file", file.detail, !file.subsystem.own && file.subsystem.role].filter(Boolean).join(" · "),
      ),
      paragraph(file.module?.doc, "text"),
      recordsOn(file),
      listing("Defines", defined, memberRow),
      listing("Used by", usedBy, usesRow("source"), 6),
      listing("Uses", file.uses, usesRow("target"), 6),
    ],
  };
}

const memberRow = (it) => row(it, it.doc || it.signature || `${it.kind} · line ${it.line}`, it.name);
const siteOf = (link) => `${link.source.label ? `${link.source.file.path}:` : "line "}${link.line || link.source.line}`;
const times = (link) => (link.count > 1 ? ` · ${number(link.count)} times` : "");
const userRow = (link) =>
  row(link.part, `${siteOf(link)}${times(link)}${link.why ? ` · ${link.why}` : link.possible ? " · possible" : ""}`);
const usedRow = (link) => row(link.part, `${link.part.detail}${times(link)}${link.possible ? " · possible" : ""}`);

function symbolPage(symbol) {
  const { resolved, possible, others } = callersOf(symbol);
  const ofKind = (links, end, wanted) =>
    byEnd(
      links.filter((link) => wanted(link.kind)),
      end,
    );
  const related = (kind) => BASES.has(kind) || kind === "overrides";
  const [below, above] = [ofKind(symbol.usedBy, "source", related), ofKind(symbol.uses, "target", related)];
  const mentions = ofKind(others, "source", (kind) => !related(kind));
  const calls = ofKind(symbol.uses, "target", (kind) => kind === "calls");
  const named = ofKind(symbol.uses, "target", (kind) => kind === "references");

  // The product's own code comes first, and a few places are kept for the possible callers.
  const sure = byEnd(
    [...resolved, ...below, ...mentions].filter((link) => link.source !== symbol),
    "source",
  );
  const doubtful = possible.filter((link) => !sure.some((it) => it.part === link.part));
  const users = [...sure.slice(0, MOST_IN_COLUMN - Math.min(doubtful.length, 4)), ...doubtful].slice(0, MOST_IN_COLUMN);
  const members = largest(
    symbol.members.filter((it) => !VALUES.has(it.kind)),
    (it) => it.sites,
  ).map((it) => ({ target: it, kind: "member", count: 1 }));
  const used = byEnd(
    [...above, ...calls, ...members, ...named].filter((link) => link.target !== symbol),
    "target",
  );
  const side = (links) =>
    links.map((link) => {
      const where = link.part.label
        ? `${splitPath(link.part.file.path)[0]}:${link.part.line}`
        : splitPath(link.part.file.path)[1];
      return card(
        link.part,
        [
          link.part.label || splitPath(link.part.file.path)[0],
          `${link.possible ? "possibly " : ""}${link.kind} · ${where}`,
        ],
        { link, possible: link.possible },
      );
    });
  const [left, right] = [side(users), side(used.slice(0, MOST_IN_COLUMN))];
  const self = card(symbol, [symbol.title, symbol.doc, `${symbol.kind} · line ${symbol.line}`].filter(Boolean), {
    main: true,
    height: 72,
  });
  const arrow = (from, to, { count, possible }) => ({
    from,
    to,
    count,
    possible,
    label: count > 1 ? number(count) : "",
  });
  const outside = symbol.sites - total(symbol.usedBy, (link) => (link.possible ? 0 : link.count));
  const isType = TYPES.has(symbol.kind);
  return {
    diagram: {
      cards: [...left, self, ...right],
      arrows: [...left.map((it) => arrow(it, self, it.link)), ...right.map((it) => arrow(self, it, it.link))],
      arrange: () =>
        columns(
          [ofMany("Used by", left, [...sure, ...doubtful]), left],
          ["", [self]],
          [ofMany(members.length ? "Uses and members" : "Uses", right, used), right],
        ),
    },
    legend: ["A solid arrow is certain. A dashed one is only possible."],
    details: [
      paragraph(`${symbol.kind} · ${symbol.detail}`),
      symbol.signature && element("pre", {}, symbol.signature),
      paragraph(symbol.doc, "text"),
      recordsOn(symbol),
      outside > 0 &&
        paragraph(
          `${counted(outside, "more use")} of it ${outside > 1 ? "are" : "is"} not in this page: ask graphmind refs.`,
          "warn",
        ),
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

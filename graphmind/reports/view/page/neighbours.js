// Builds the pages for a file and for a symbol. Each is drawn between what uses it and what it uses.

// A symbol's column of users keeps this many places for possible callers, however many certain ones there are.
const PLACES_FOR_POSSIBLE = 4;

const withMembers = (symbol) => [symbol, ...symbol.members.flatMap(withMembers)];

/** Counts the certain links between a card's symbol and each other file. `direction` is "uses" or "usedBy". */
function countLinksByFile(symbol, direction) {
  const end = direction === "uses" ? "target" : "source";
  const links = withMembers(symbol).flatMap((member) => member[direction].filter((link) => !link.possible));
  const byFile = groupBy(links, (link) => link[end].file);
  return (file) => sumBy(byFile.get(file) ?? [], (link) => link.count);
}

/** Returns the arrows between the cards in the middle of a file's page and the cards of other files on one side. */
function fileArrows(middle, side, direction) {
  const arrows = middle.flatMap((own) => {
    const countFor = own.part instanceof Definition ? countLinksByFile(own.part, direction) : null;
    return side.map((other) => {
      const [from, to] = direction === "uses" ? [own, other] : [other, own];
      return { from, to, other, count: countFor ? countFor(other.part) : other.count };
    });
  });
  const drawn = arrows.filter((arrow) => arrow.count);
  for (const group of groupBy(drawn, (arrow) => arrow.other).values()) {
    sortDescending(group, (arrow) => arrow.count).forEach((arrow, index) => (arrow.faint = index > 0));
  }
  return drawn;
}

function filePage(file) {
  const defined = file.symbols.filter(isOutermost);
  const central = new Set(sortDescending(defined, rankWithMembers).slice(0, MAX_COLUMN_CARDS));
  const symbolCards = defined
    .filter((symbol) => central.has(symbol))
    .map((symbol) => card(symbol, [symbol.name, `${symbol.kind} · line ${symbol.line}`], { main: true }));
  const middle = symbolCards.length ? symbolCards : [card(file, splitPath(file.path), { main: true })];
  const usedBy = sortDescending(file.usedBy, (link) => Number(link.source.subsystem.own));
  const fileCards = (links, end) =>
    links.slice(0, MAX_COLUMN_CARDS).map((link) => card(link[end], splitPath(link[end].path), { count: link.count }));
  const [left, right] = [fileCards(usedBy, "source"), fileCards(file.uses, "target")];
  const facts = [file.language || "file", file.detail];
  if (!file.subsystem.own) facts.push(file.subsystem.role);
  return {
    diagram: {
      cards: [...left, ...middle, ...right],
      arrows: [...fileArrows(middle, left, "usedBy"), ...fileArrows(middle, right, "uses")],
      arrange: () =>
        arrangeColumns(
          [captionWithCount("Used by", left, usedBy), left],
          [symbolCards.length ? captionWithCount("Defines", symbolCards, defined) : "File", middle],
          [captionWithCount("Uses", right, file.uses), right],
        ),
    },
    legend: legend("Each file's heaviest use."),
    details: [
      paragraph(facts.join(" · ")),
      paragraph(file.module?.doc, "text"),
      recordsOn(file),
      listing("Defines", defined, memberRow),
      listing("Used by", usedBy, usesRow("source"), 6),
      listing("Uses", file.uses, usesRow("target"), 6),
    ],
  };
}

const memberRow = (symbol) =>
  row(symbol, symbol.doc || symbol.signature || `${symbol.kind} · line ${symbol.line}`, symbol.name);

/** Returns a row for the symbol at a link's end, which says where, how often and how surely. */
function linkRow(link, place) {
  const facts = [place];
  if (link.count > 1) facts.push(`${formatNumber(link.count)} times`);
  if (link.possible) facts.push(REASON_TEXTS[link.reason] ?? "possible");
  return row(link.part, facts.join(" · "));
}

function sourceRow(link) {
  const line = link.line || link.source.line;
  return linkRow(link, link.source.label ? `${link.source.file.path}:${line}` : `line ${line}`);
}

const targetRow = (link) => linkRow(link, link.part.detail);

function linkCard(link) {
  const { part, possible, kind } = link;
  const [fileName, folder] = splitPath(part.file.path);
  const place = part.label ? `${fileName}:${part.line}` : folder;
  return card(part, [part.label || fileName, `${possible ? "possibly " : ""}${kind} · ${place}`], { link, possible });
}

function linkArrow(from, to, { count, possible }) {
  return { from, to, count, possible, label: count > 1 ? formatNumber(count) : "" };
}

/** Returns the links that have one of some roles, merged by the symbol at one end. */
function withRole(links, end, ...roles) {
  const matching = links.filter((link) => roles.includes(link.role));
  return mergeByEnd(matching, end);
}

/** Draws a symbol between its users on the left, and what it uses and holds on the right. */
function symbolDiagram(symbol, { resolved, possible, subtypes, mentionedBy, supertypes, calls, mentions }) {
  const fromOthers = [...resolved, ...subtypes, ...mentionedBy].filter((link) => link.source !== symbol);
  const certain = mergeByEnd(fromOthers, "source");
  const doubtful = possible.filter((link) => !certain.some((other) => other.part === link.part));
  const placesForCertain = MAX_COLUMN_CARDS - Math.min(doubtful.length, PLACES_FOR_POSSIBLE);
  const left = [...certain.slice(0, placesForCertain), ...doubtful].slice(0, MAX_COLUMN_CARDS).map(linkCard);

  const members = symbol.members.filter((member) => !VALUE_KINDS.has(member.kind));
  const byUse = sortDescending(members, (member) => member.sites);
  const memberLinks = byUse.map((member) => ({ target: member, kind: "member", count: 1 }));
  const toOthers = [...supertypes, ...calls, ...memberLinks, ...mentions].filter((link) => link.target !== symbol);
  const used = mergeByEnd(toOthers, "target");
  const right = used.slice(0, MAX_COLUMN_CARDS).map(linkCard);

  const lines = [symbol.title, symbol.doc, `${symbol.kind} · line ${symbol.line}`].filter(Boolean);
  const centre = card(symbol, lines, { main: true, height: 72 });
  return {
    cards: [...left, centre, ...right],
    arrows: [
      ...left.map((user) => linkArrow(user, centre, user.link)),
      ...right.map((target) => linkArrow(centre, target, target.link)),
    ],
    arrange: () =>
      arrangeColumns(
        [captionWithCount("Used by", left, [...certain, ...doubtful]), left],
        ["", [centre]],
        [captionWithCount(members.length ? "Uses and members" : "Uses", right, used), right],
      ),
  };
}

function missingUsesWarning(symbol) {
  const missing = symbol.sites - sumBy(symbol.usedBy, (link) => (link.possible ? 0 : link.count));
  if (missing <= 0) return null;
  const verb = missing > 1 ? "are" : "is";
  return paragraph(`${pluralize(missing, "more use")} of it ${verb} not in this page: ask graphmind refs.`, "warn");
}

function symbolPage(symbol) {
  const { resolved, possible, others } = callersOf(symbol);
  const links = {
    resolved,
    possible,
    subtypes: withRole(symbol.usedBy, "source", "inheritance"),
    mentionedBy: withRole(others, "source", "mention", "import"),
    supertypes: withRole(symbol.uses, "target", "inheritance"),
    calls: withRole(symbol.uses, "target", "call"),
    mentions: withRole(symbol.uses, "target", "mention"),
  };
  const isType = TYPE_KINDS.has(symbol.kind);
  return {
    diagram: symbolDiagram(symbol, links),
    legend: ["A solid arrow is certain. A dashed one is only possible."],
    details: [
      paragraph(`${symbol.kind} · ${symbol.detail}`),
      symbol.signature ? element("pre", {}, symbol.signature) : null,
      paragraph(symbol.doc, "text"),
      recordsOn(symbol),
      missingUsesWarning(symbol),
      listing("Callers", resolved, sourceRow, 8),
      listing("Possible callers", possible, sourceRow, 5),
      listing("Calls", links.calls, targetRow, 8),
      listing(isType ? "Supertypes" : "Overrides", links.supertypes, targetRow),
      listing(isType ? "Subtypes" : "Overridden by", links.subtypes, targetRow, 6),
      listing("Members", symbol.members, memberRow),
      listing("Mentioned by", links.mentionedBy, sourceRow, 5),
      listing("Mentions", links.mentions, targetRow, 5),
    ],
  };
}

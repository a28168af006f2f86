// Builds the pages for the project and for a subsystem. A page is a diagram, a legend and details.

// A diagram with more cards than these no longer fits a screen at a size that can be read.
const MAX_LAYERED_CARDS = 30;
const MAX_FILE_CARDS = 24;
const MAX_COLUMN_CARDS = 12;

const legend = (text) => [
  `${text} Arrows are the main uses: point at a card for all that it `,
  element("span.uses", {}, "uses"),
  " and ",
  element("span.used", {}, "is used by"),
  ".",
];
const captionWithCount = (caption, shown, all) =>
  shown.length < all.length ? `${caption} · ${shown.length} of ${formatNumber(all.length)}` : caption;

/** Returns the longest folder that nine in ten of some paths are in. */
function sharedFolder(paths) {
  const folders = paths.flatMap((path) =>
    [...path.replace(/\{.*/s, "").matchAll(/\//g)].map((slash) => path.slice(0, slash.index + 1)),
  );
  const occurrences = groupBy(folders, (folder) => folder);
  const shared = [...occurrences.keys()].filter((folder) => occurrences.get(folder).length >= 0.9 * paths.length);
  return sortDescending(shared, (folder) => folder.length)[0] ?? "";
}

/** Splits a path into a name and a folder. The name of a file that stands for its package includes the package. */
function splitPath(path) {
  const segments = path.split("/");
  const isPackageFile = data.packageStems.includes(segments.at(-1).replace(/\.\w+$/, ""));
  const name = segments.slice(isPackageFile ? -2 : -1).join("/");
  return [name, path.slice(0, -name.length)];
}

function layeredDiagram(cards) {
  const cardOf = new Map(cards.map((card) => [card.part, card]));
  const arrows = cards.flatMap((from) =>
    from.part.uses
      .filter((link) => cardOf.has(link.target) && link.target !== from.part)
      .map((link) => ({ from, to: cardOf.get(link.target), count: link.count, possible: link.possible })),
  );
  return { cards, arrows, arrange: (aspect) => arrangeLayers(cards, arrows, aspect) };
}

/** Returns cards for subsystems or files, each with its most central names and a bar for its size. */
function summaryCards(parts) {
  const mostLines = Math.max(1, ...parts.map((part) => part.lines));
  const shared = sharedFolder(parts.map((part) => part.title));
  return parts.map((part) => {
    const rest = part.title.startsWith(shared) ? part.title.slice(shared.length) : part.title;
    const [, folder, name] = /^((?:[^{]*\/(?=.))?)(.*)$/s.exec(rest);
    const title = part instanceof Subsystem ? name.replace(/^\{(.*)\}$/, "$1").replace(/,(?! )/g, ", ") : name;
    const names = mostCentral(part.symbols, 4).map((symbol) => symbol.name);
    const options = { folder, width: 204, height: 68, share: part.lines / mostLines };
    return card(part, [title, names.join(", "), part.detail], options);
  });
}

const centralRow = (symbol) => row(symbol, symbol.doc || symbol.detail);
const usesRow = (end) => (link) => row(link[end], pluralize(link.count, "use"));

/** Returns the figures of the product's own code, or a sentence that says why there is none. */
function projectSummary(own) {
  if (!files.length) return paragraph("The workspace has no files.");
  if (!own.length)
    return paragraph("No file here is in a language that is parsed, so only folders and files are shown.");
  return figures([
    [own.length, "subsystems"],
    [sumBy(own, (subsystem) => subsystem.code), "code files"],
    [sumBy(own, (subsystem) => subsystem.lines), "lines"],
  ]);
}

function mainLanguages(own) {
  const code = own.flatMap((subsystem) => subsystem.files).filter((file) => file.language);
  const byLanguage = groupBy(code, (file) => file.language);
  const linesOf = (language) => sumBy(byLanguage.get(language), (file) => file.lines);
  return sortDescending(byLanguage.keys(), linesOf).slice(0, 5);
}

function projectPage() {
  const own = subsystems.filter((subsystem) => subsystem.own);
  const others = subsystems.filter((subsystem) => !subsystem.own);
  const ownLines = sumBy(own, (subsystem) => subsystem.lines);
  const ownSymbols = own.flatMap((subsystem) => subsystem.symbols);
  // In a crowded diagram, a small script that nothing is linked with would only take a card's room.
  const isStray = ({ uses, usedBy, lines }) =>
    own.length > 8 && !uses.length && !usedBy.length && lines < ownLines / 100;
  const shown = (own.length ? own : subsystems).filter((subsystem) => !isStray(subsystem)).slice(0, MAX_LAYERED_CARDS);
  const missing = Object.entries(data.leftOut)
    .filter(([, count]) => count)
    .map(([what, count]) => `${formatNumber(count)} ${what}`);
  return {
    title: data.scope ? `${data.project}: ${data.scope}` : data.project,
    diagram: layeredDiagram(summaryCards(shown)),
    legend: own.length ? legend("Subsystems build mostly on those below.") : [],
    details: [
      paragraph(data.description, "text"),
      paragraph(mainLanguages(own).join(", ")),
      projectSummary(own),
      listing("Start here", mostCentral(ownSymbols, 8), centralRow),
      listing("Latest in memory", records, (record) => recordRow(record), 3),
      listing("Subsystems", own),
      listing("Set apart", others, (subsystem) => row(subsystem, `${subsystem.role} · ${subsystem.detail}`)),
      missing.length ? paragraph(`Left out of this page, tests first: ${missing.join(", ")}.`) : null,
    ],
  };
}

function subsystemPage(subsystem) {
  const byRank = sortDescending(subsystem.files, (file) => file.rank + Number(Boolean(file.language)));
  const code = byRank.filter((file) => file.language && file.lines);
  const shown = (code.length ? code : byRank).slice(0, MAX_FILE_CARDS);
  const usedBy = sortDescending(subsystem.usedBy, (link) => Number(link.source.own));
  return {
    diagram: layeredDiagram(summaryCards(shown)),
    legend: legend(`${captionWithCount("The most central files", shown, code)}.`),
    details: [
      paragraph(`${subsystem.own ? "subsystem" : subsystem.role} · ${subsystem.detail}`),
      listing("Start here", mostCentral(subsystem.symbols, 6), centralRow),
      recordsOn(subsystem),
      listing("Uses", subsystem.uses, usesRow("target"), 5),
      listing("Used by", usedBy, usesRow("source"), 5),
      listing("Files", byRank),
    ],
  };
}

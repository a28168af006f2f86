// The pages for the project and for a subsystem. A page is a diagram, a legend and details.

const MOST_LAYERED = 30;
const MOST_FILES = 24;
const MOST_IN_COLUMN = 12;

const legend = (text) => [
  `${text} Arrows are the main uses: point at a card for all that it `,
  element("span.uses", {}, "uses"),
  " and ",
  element("span.used", {}, "is used by"),
  ".",
];
const ofMany = (caption, shown, all) =>
  shown.length < all.length ? `${caption} · ${shown.length} of ${number(all.length)}` : caption;

/** The longest folder that nearly all of some paths are in. */
function sharedFolder(paths) {
  const folders = paths.flatMap((path) =>
    [...path.replace(/\{.*/s, "").matchAll(/\//g)].map((it) => path.slice(0, it.index + 1)),
  );
  const shared = [...grouped(folders, (it) => it)].filter(([, same]) => same.length >= 0.9 * paths.length);
  return (
    largest(
      shared.map(([folder]) => folder),
      (it) => it.length,
    )[0] ?? ""
  );
}

/** A name without its folder, and the folder. A package's index is named for the package. */
function splitPath(path) {
  const [, folder, name] = /^(.*?)((?:[^/]*\/(?=(?:__init__|index|mod)\.\w+$))?[^/]*)$/s.exec(path);
  return [name, folder];
}

function layered(cards) {
  const cardOf = new Map(cards.map((each) => [each.part, each]));
  const arrows = cards.flatMap((from) =>
    from.part.uses
      .filter((link) => cardOf.has(link.target) && link.target !== from.part)
      .map((link) => ({ from, to: cardOf.get(link.target), count: link.count, possible: link.possible })),
  );
  return { cards, arrows, arrange: (aspect) => layers(cards, arrows, aspect) };
}

/** Cards for subsystems or files, each with its leading names and a bar for its size. */
function bigCards(parts) {
  const longest = Math.max(1, ...parts.map((part) => part.lines));
  const shared = sharedFolder(parts.map((part) => part.title));
  return parts.map((part) => {
    const rest = part.title.startsWith(shared) ? part.title.slice(shared.length) : part.title;
    const [, folder, name] = /^((?:[^{]*\/(?=.))?)(.*)$/s.exec(rest);
    const title = part instanceof Subsystem ? name.replace(/^\{(.*)\}$/, "$1").replace(/,(?! )/g, ", ") : name;
    const names = leading(part.symbols, 4)
      .map((it) => it.name)
      .join(", ");
    return card(part, [title, names, part.detail], { folder, width: 204, height: 68, share: part.lines / longest });
  });
}

const leadingRow = (symbol) => row(symbol, symbol.doc || symbol.detail);
const usesRow = (end) => (link) => row(link[end], counted(link.count, "use"));

function projectPage() {
  const own = subsystems.filter((it) => it.own);
  // A stray script that nothing is linked with would only take a card's room.
  const stray = (it) =>
    own.length > 8 && !it.uses.length && !it.usedBy.length && it.lines < total(own, (each) => each.lines) / 100;
  const shown = (own.length ? own : subsystems).filter((it) => !stray(it)).slice(0, MOST_LAYERED);
  const code = own.flatMap((it) => it.files).filter((file) => file.language);
  const languages = largest([...grouped(code, (file) => file.language)], ([, same]) => total(same, (it) => it.lines));
  const missing = Object.entries(data.leftOut)
    .filter(([, count]) => count)
    .map(([what, count]) => `${number(count)} ${what}`);
  return {
    title: data.scope ? `${data.project}: ${data.scope}` : data.project,
    diagram: layered(bigCards(shown)),
    legend: own.length ? legend("Subsystems build mostly on those below.") : [],
    details: [
      paragraph(data.description, "text"),
      paragraph(
        languages
          .slice(0, 5)
          .map(([language]) => language)
          .join(", "),
      ),
      !files.length && paragraph("The workspace has no files."),
      files.length > 0 &&
        !own.length &&
        paragraph("No file here is in a language that is parsed, so only folders and files are shown."),
      own.length > 0 &&
        figures([
          [own.length, "subsystems"],
          [total(own, (it) => it.code), "code files"],
          [total(own, (it) => it.lines), "lines"],
        ]),
      listing(
        "Start here",
        leading(
          own.flatMap((it) => it.symbols),
          8,
        ),
        leadingRow,
      ),
      listing("Latest in memory", records, (it) => recordRow(it), 3),
      listing("Subsystems", own),
      listing(
        "Set apart",
        subsystems.filter((it) => !it.own),
        (it) => row(it, `${it.role} · ${it.detail}`),
      ),
      missing.length > 0 && paragraph(`Left out of this page, tests first: ${missing.join(", ")}.`),
    ],
  };
}

function subsystemPage(subsystem) {
  const all = largest(subsystem.files, (file) => file.rank + Number(Boolean(file.language)));
  const code = all.filter((file) => file.language && file.lines);
  const shown = (code.length ? code : all).slice(0, MOST_FILES);
  return {
    diagram: layered(bigCards(shown)),
    legend: legend(`${ofMany("The most central files", shown, code)}.`),
    details: [
      paragraph(`${subsystem.own ? "subsystem" : subsystem.role} · ${subsystem.detail}`),
      listing("Start here", leading(subsystem.symbols, 6), leadingRow),
      recordsOn(subsystem),
      listing("Uses", subsystem.uses, usesRow("target"), 5),
      listing(
        "Used by",
        largest(subsystem.usedBy, (link) => Number(link.source.own)),
        usesRow("source"),
        5,
      ),
      listing("Files", all),
    ],
  };
}

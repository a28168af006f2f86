// Builds the pages for the memory: the lists of notes, stashes and trails, and each record with its code.

const RECORD_SECTIONS = {
  notes: { kind: "note", title: "Notes", command: "graphmind memory add" },
  stashes: { kind: "stash", title: "Stashes", command: "graphmind seek --stash" },
  trails: { kind: "trail", title: "Trails", command: "graphmind trail save" },
};
const recordsIn = (section) => records.filter((record) => record.kind === section.kind);
/** Returns the symbols and files of the page that a record is still about. */
const partsOf = (record) => [
  ...new Set(
    record.places
      .filter((place) => place.state !== "gone")
      .map((place) => place.part)
      .filter(Boolean),
  ),
];
const placeCard = (part, prefix = "") => card(part, [prefix + part.title, part.detail], { width: 300 });

/** Draws records beside the code that they are about. */
function anchoredDiagram(shownRecords) {
  const recordCard = (record) => card(record, [record.title, record.detail], { width: 380, main: true });
  const left = shownRecords.slice(0, MAX_COLUMN_CARDS).map(recordCard);
  const parts = [...new Set(left.flatMap(({ part: record }) => partsOf(record)))];
  const right = parts.slice(0, MAX_COLUMN_CARDS).map((part) => placeCard(part));
  const arrows = left.flatMap((from) => {
    const about = new Set(partsOf(from.part));
    return right.filter((to) => about.has(to.part)).map((to) => ({ from, to, count: 1, label: "" }));
  });
  return {
    cards: [...left, ...right],
    arrows,
    arrange: () => arrangeColumns([captionWithCount("Memory", left, shownRecords), left], [captionWithCount("About", right, parts), right]),
  };
}

function recordSectionPage(section) {
  const sectionRecords = recordsIn(section);
  return {
    title: section.title,
    diagram: anchoredDiagram(sectionRecords),
    details: [
      listing("Latest first", sectionRecords, (record) => recordRow(record), 30) ??
        paragraph(`None in this page. ${section.command} makes one.`),
    ],
  };
}

function recordPage(record) {
  const parts = partsOf(record).slice(0, MAX_LAYERED_CARDS);
  const page = { diagram: anchoredDiagram([record]) };
  if (record.kind === "trail" && parts.length) {
    const cards = parts.map((part, index) => placeCard(part, `${index + 1}. `));
    const arrows = cards.slice(1).map((to, index) => ({ from: cards[index], to, count: 4, label: "" }));
    Object.assign(page, {
      diagram: { cards, arrows, arrange: () => arrangeSerpentine(cards) },
      legend: ["In the order visited."],
    });
  } else if (record.kind === "stash" && parts.length) {
    Object.assign(page, {
      diagram: layeredDiagram(parts.map((part) => placeCard(part))),
      legend: legend("What the stash holds."),
    });
  }
  const placeRow = ({ part, path, line, label, state, remark }) => {
    const detail = [`${path}:${line}`, state === "intact" ? "" : state, remark].filter(Boolean).join(" · ");
    return part && state !== "gone"
      ? row(part, detail)
      : element("li", {}, label || path, element("small", {}, detail));
  };
  const text = record.text.trim().startsWith(record.title)
    ? record.text.trim().slice(record.title.length).trim()
    : record.text;
  page.details = [
    paragraph([record.detail, ...record.tags].join(" · ")),
    paragraph(text, "text"),
    listing(record.kind === "trail" ? "Visited" : "Code", record.places, placeRow, 30),
  ];
  return page;
}

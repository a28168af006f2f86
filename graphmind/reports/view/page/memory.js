// The pages for the memory: all notes, stashes or trails, and each one with the code that it is about.

const SHELVES = {
  notes: { kind: "note", title: "Notes", how: "graphmind memory add" },
  stashes: { kind: "stash", title: "Stashes", how: "graphmind seek --stash" },
  trails: { kind: "trail", title: "Trails", how: "graphmind trail save" },
};
const onShelf = (shelf) => records.filter((record) => record.kind === shelf.kind);
const partsOf = (record) => [
  ...new Set(
    record.places
      .filter((it) => it.state !== "gone")
      .map((it) => it.part)
      .filter(Boolean),
  ),
];
const placeCard = (part, prefix = "") => card(part, [prefix + part.title, part.detail], { width: 300 });

/** Records beside the code that they are about. */
function anchoredDiagram(among) {
  const left = among.slice(0, MOST_IN_COLUMN).map((it) => card(it, [it.title, it.detail], { width: 380, main: true }));
  const parts = [...new Set(left.flatMap((it) => partsOf(it.part)))];
  const right = parts.slice(0, MOST_IN_COLUMN).map((part) => placeCard(part));
  const arrows = left.flatMap((from) => {
    const about = new Set(partsOf(from.part));
    return right.filter((to) => about.has(to.part)).map((to) => ({ from, to, count: 1, label: "" }));
  });
  return {
    cards: [...left, ...right],
    arrows,
    arrange: () => columns([ofMany("Memory", left, among), left], [ofMany("About", right, parts), right]),
  };
}

function shelfPage(shelf) {
  const held = onShelf(shelf);
  return {
    title: shelf.title,
    diagram: anchoredDiagram(held),
    details: [
      listing("Latest first", held, (it) => recordRow(it), 30) ??
        paragraph(`None in this page. ${shelf.how} makes one.`),
    ],
  };
}

function recordPage(record) {
  const parts = partsOf(record).slice(0, MOST_LAYERED);
  const page = { diagram: anchoredDiagram([record]) };
  if (record.kind === "trail" && parts.length) {
    const cards = parts.map((part, at) => placeCard(part, `${at + 1}. `));
    const arrows = cards.slice(1).map((to, at) => ({ from: cards[at], to, count: 4, label: "" }));
    Object.assign(page, {
      diagram: { cards, arrows, arrange: () => winding(cards) },
      legend: ["In the order visited."],
    });
  } else if (record.kind === "stash" && parts.length) {
    Object.assign(page, {
      diagram: layered(parts.map((part) => placeCard(part))),
      legend: legend("What the stash holds."),
    });
  }
  const placeRow = ({ part, path, line, label, state, remark }) => {
    const detail = `${path}:${line}${state === "intact" ? "" : ` · ${state}`}${remark && ` · ${remark}`}`;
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

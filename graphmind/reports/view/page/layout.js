// Places cards, by setting the `x` and `y` of their centres. Each layout returns the captions that go with it.

// These two are in pixels.
const CAPTION_HEIGHT = 22;
const GAP = 26;
// With more arrows than this, only the main ones are drawn until a card is pointed at.
const FEW_ARROWS = 8;

/** Places cards in rows, in which a card stands above what it uses, as far as cycles allow. */
function arrangeLayers(cards, arrows, aspect) {
  if (!cards.length) return [];
  const [narrowest, height] = [cards[0].width + GAP, cards[0].height + 52];
  const zoomWith = (columns) => Math.min(aspect / (columns * narrowest), 1 / (Math.ceil(cards.length / columns) * height));
  const bestColumns = sortDescending(
    cards.map((_, index) => index + 1),
    zoomWith,
  )[0];
  const rowCount = Math.max(Math.ceil(cards.length / bestColumns), Math.min(cards.length, arrows.length ? 3 : 1));
  // Cards take up what is left of the stage's width, so that fewer names are cut.
  const width = Math.max(
    narrowest,
    Math.min(1.3 * narrowest, (aspect * (rowCount * height - 52) + GAP) / Math.ceil(cards.length / rowCount)),
  );
  const levels = levelsOf(cards, arrows);
  const sorted = sortDescending(cards, (card) => levels.get(card));
  const rowStart = (index) => Math.ceil((index * cards.length) / rowCount);
  const rows = Array.from({ length: rowCount }, (_, index) => sorted.slice(rowStart(index), rowStart(index + 1)));
  rows.forEach((row, down) =>
    row.forEach((card, across) => {
      Object.assign(card, { x: (across - (row.length - 1) / 2) * width, y: down * height, width: width - GAP });
    }),
  );
  untangle(rows, mainArrows(arrows, height));
  // An arrow that runs behind a card would seem to start there.
  const clear = arrows.filter((arrow) => !cards.some((card) => crosses(arrow, card)));
  const main = new Set(arrows.length > FEW_ARROWS ? mainArrows(clear, height) : arrows);
  for (const arrow of arrows) arrow.faint = !main.has(arrow);
  return [];
}

/** Returns each card's main arrow out and in. A main arrow is heavy, points down and is short enough to follow. */
function mainArrows(arrows, height) {
  const weight = ({ from, to, count }) => count / ((to.y - from.y) / height) ** 2;
  const down = arrows.filter(({ from, to }) => to.y > from.y);
  const groups = ["from", "to"].flatMap((end) => [...groupBy(down, (arrow) => arrow[end]).values()]);
  return [...new Set(groups.map((group) => sortDescending(group, weight)[0]))];
}

/** Says whether an arrow passes behind a card. */
function crosses({ from, to }, card) {
  if (card.y <= Math.min(from.y, to.y) || card.y >= Math.max(from.y, to.y)) return false;
  const slope = (to.x - from.x) / (to.y - from.y);
  return Math.abs(from.x + slope * (card.y - from.y) - card.x) < (card.width + Math.abs(slope) * card.height) / 2;
}

/** Returns each card's level. A card is pulled to one step above what it uses, and one below what uses it. */
function levelsOf(cards, arrows) {
  const levels = new Map(cards.map((card) => [card, 0]));
  for (let round = 0; round < 100; round++) {
    const pulls = new Map(cards.map((card) => [card, { sum: levels.get(card), weight: 1 }]));
    for (const { from, to, count } of arrows) {
      for (const [card, level] of [
        [from, levels.get(to) + 1],
        [to, levels.get(from) - 1],
      ]) {
        pulls.get(card).sum += level * Math.sqrt(count);
        pulls.get(card).weight += Math.sqrt(count);
      }
    }
    for (const [card, { sum, weight }] of pulls) levels.set(card, (levels.get(card) + sum / weight) / 2);
  }
  return levels;
}

/** Swaps cards within their rows while that shortens the arrows. */
function untangle(rows, arrows) {
  const length = ({ from, to }) => Math.abs(from.x - to.x) ** 1.5;
  const swap = (first, second) => ([first.x, second.x] = [second.x, first.x]);
  let best = sumBy(arrows, length);
  for (let improved = true; improved;) {
    improved = false;
    for (const row of rows)
      for (const first of row)
        for (const second of row) {
          swap(first, second);
          const cost = sumBy(arrows, length);
          if (cost < best - 1) [best, improved] = [cost, true];
          else swap(first, second);
        }
  }
}

/** Places columns side by side. Each is given as its caption and its cards. */
function arrangeColumns(...sides) {
  const captions = [];
  let left = 0;
  for (const [text, cards] of sides.filter(([, cards]) => cards.length)) {
    const [width, step] = [cards[0].width, cards[0].height + 8];
    const top = (-(cards.length - 1) * step) / 2;
    cards.forEach((card, index) => Object.assign(card, { x: left + width / 2, y: top + index * step, sideways: true }));
    captions.push({ text, x: left, y: top - cards[0].height / 2 - CAPTION_HEIGHT });
    left += width + 110;
  }
  return captions;
}

/** Places cards in rows that turn at each end, so that each card is beside the one before it. */
function arrangeSerpentine(cards) {
  const across = Math.ceil(Math.sqrt(cards.length / 2));
  cards.forEach((card, index) => {
    const down = Math.floor(index / across);
    const place = down % 2 ? across - 1 - (index % across) : index % across;
    Object.assign(card, { x: place * (card.width + 60), y: down * (card.height + 44) });
  });
  return [];
}

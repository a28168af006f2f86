// Places cards, by setting the `x` and `y` of their centres. Each layout returns the captions that go with it.

const CAPTION_HEIGHT = 22;
const GAP = 26;
const FEW_ARROWS = 8;

/** Rows in which a card stands above what it uses, as far as cycles allow. */
function layers(cards, arrows, aspect) {
  if (!cards.length) return [];
  const [narrowest, height] = [cards[0].width + GAP, cards[0].height + 52];
  const fits = (columns) => Math.min(aspect / (columns * narrowest), 1 / (Math.ceil(cards.length / columns) * height));
  const widest = largest(
    cards.map((_, at) => at + 1),
    fits,
  )[0];
  const count = Math.max(Math.ceil(cards.length / widest), Math.min(cards.length, arrows.length ? 3 : 1));
  // Cards take up what is left of the stage's width, so that fewer names are cut.
  const width = Math.max(
    narrowest,
    Math.min(1.3 * narrowest, (aspect * (count * height - 52) + GAP) / Math.ceil(cards.length / count)),
  );
  const levels = levelsOf(cards, arrows);
  const sorted = largest(cards, (card) => levels.get(card));
  const edge = (at) => Math.ceil((at * cards.length) / count);
  const lines = Array.from({ length: count }, (_, at) => sorted.slice(edge(at), edge(at + 1)));
  lines.forEach((line, down) =>
    line.forEach((card, across) => {
      Object.assign(card, { x: (across - (line.length - 1) / 2) * width, y: down * height, width: width - GAP });
    }),
  );
  untangle(lines, mainArrows(arrows, height));
  // An arrow that runs behind a card would seem to start there.
  const clear = arrows.filter((arrow) => !cards.some((card) => crosses(arrow, card)));
  const main = new Set(arrows.length > FEW_ARROWS ? mainArrows(clear, height) : arrows);
  for (const arrow of arrows) arrow.faint = !main.has(arrow);
  return [];
}

/** Each card's main arrow out and in: heavy, downwards and short enough to follow. */
function mainArrows(arrows, height) {
  const worth = ({ from, to, count }) => count / ((to.y - from.y) / height) ** 2;
  const down = arrows.filter(({ from, to }) => to.y > from.y);
  const groups = ["from", "to"].flatMap((end) => [...grouped(down, (arrow) => arrow[end]).values()]);
  return [...new Set(groups.map((same) => largest(same, worth)[0]))];
}

function crosses({ from, to }, card) {
  if (card.y <= Math.min(from.y, to.y) || card.y >= Math.max(from.y, to.y)) return false;
  const slope = (to.x - from.x) / (to.y - from.y);
  return Math.abs(from.x + slope * (card.y - from.y) - card.x) < (card.width + Math.abs(slope) * card.height) / 2;
}

/** Trophic/** Trophic levels: each card is pulled to one step above what it uses, and one below what uses it. */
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
function untangle(lines, arrows) {
  const length = ({ from, to }) => Math.abs(from.x - to.x) ** 1.5;
  const swap = (a, b) => ([a.x, b.x] = [b.x, a.x]);
  let best = total(arrows, length);
  for (let improved = true; improved;) {
    improved = false;
    for (const line of lines)
      for (const a of line)
        for (const b of line) {
          swap(a, b);
          const cost = total(arrows, length);
          if (cost < best - 1) [best, improved] = [cost, true];
          else swap(a, b);
        }
  }
}

/** Columns side by side, each given as its caption and its cards. */
function columns(...sides) {
  const captions = [];
  let left = 0;
  for (const [text, cards] of sides.filter(([, cards]) => cards.length)) {
    const [width, step] = [cards[0].width, cards[0].height + 8];
    const top = (-(cards.length - 1) * step) / 2;
    cards.forEach((card, at) => Object.assign(card, { x: left + width / 2, y: top + at * step, sideways: true }));
    captions.push({ text, x: left, y: top - cards[0].height / 2 - CAPTION_HEIGHT });
    left += width + 110;
  }
  return captions;
}

/** Rows that turn at each end, so that each card is beside the one before it. */
function winding(cards) {
  const across = Math.ceil(Math.sqrt(cards.length / 2));
  cards.forEach((card, at) => {
    const down = Math.floor(at / across);
    const place = down % 2 ? across - 1 - (at % across) : at % across;
    Object.assign(card, { x: place * (card.width + 60), y: down * (card.height + 44) });
  });
  return [];
}

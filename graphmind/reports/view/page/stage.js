// Draws the diagram. Cytoscape.js draws the arrows, pans and zooms. The cards above it are real links, so that a
// keyboard and a screen reader can use them.

// A fitted diagram keeps this margin, in pixels, and is not enlarged past this zoom, at which text looks oversized.
const MARGIN = 32;
const MAX_FIT_ZOOM = 1.15;

const cy = cytoscape({
  container: byId("canvas"),
  minZoom: 0.2,
  maxZoom: 2.5,
  autoungrabify: true,
  autounselectify: true,
  boxSelectionEnabled: false,
});
let shownCards = [];

function applyTheme() {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  const stroke = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const countLabel = {
    label: "data(label)",
    "font-size": 11,
    color: colour("--text"),
    "z-index": 2,
    display: "element",
    "text-background-color": colour("--ground"),
    "text-background-opacity": 1,
    "text-background-padding": 2,
  };
  cy.style([
    {
      selector: "node",
      style: {
        shape: "rectangle",
        width: "data(width)",
        height: "data(height)",
        "background-opacity": 0,
        events: "no",
      },
    },
    {
      selector: "edge",
      style: {
        width: "data(width)",
        "curve-style": "bezier",
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.9,
        events: "no",
        ...stroke("--line"),
      },
    },
    {
      selector: "edge.sideways",
      style: { "curve-style": "straight", "source-endpoint": "50% 0", "target-endpoint": "-50% 0" },
    },
    { selector: "edge.possible", style: { "line-style": "dashed" } },
    { selector: "edge.faint, edge.dim", style: { display: "none" } },
    { selector: "edge.uses", style: { ...stroke("--uses"), ...countLabel } },
    { selector: "edge.used", style: { ...stroke("--used"), ...countLabel } },
  ]);
}

const card = (part, lines, options) => ({ part, lines, width: 250, height: 46, ...options });

function cardElement({ part, lines: [title, ...rest], x, y, width, height, main, possible, share, folder }) {
  const last = rest.length - 1;
  const node = element(
    "a.card",
    { href: part.route, tabindex: -1, title: [part.title, ...rest].join("\n") },
    element("div", {}, folder && element("span.quiet", {}, folder), element("b", {}, title)),
    rest.map((line, index) => element(index === last ? "small" : "span", {}, line)),
    part.records?.some((record) => record.kind === "note") && element("i.noted", { role: "img", title: "Has notes" }),
  );
  if (share) node.appendChild(element("i.bar", {})).style.width = `${100 * share}%`;
  node.classList.toggle("main", Boolean(main));
  node.classList.toggle("possible", Boolean(possible));
  Object.assign(node.style, {
    left: `${x - width / 2}px`,
    top: `${y - height / 2}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
  return withTint(node, part.subsystem);
}

/** Compares two cards. Columns are read one after another, and other layouts row by row. */
function inReadingOrder(first, second) {
  if (first.sideways && first.x !== second.x) return first.x - second.x;
  return first.y - second.y || first.x - second.x;
}

/** Draws a diagram. Its `arrange` takes the stage's aspect ratio, places the cards, and returns their captions. */
function draw({ cards = [], arrows = [], arrange = () => [] }) {
  const { clientWidth, clientHeight } = byId("stage");
  const captions = arrange(clientWidth / Math.max(clientHeight, 1)).map(({ text, x, y }) => {
    const caption = element("div.caption", {}, text);
    Object.assign(caption.style, { left: `${x}px`, top: `${y}px` });
    return caption;
  });
  shownCards = [...cards].sort(inReadingOrder);
  const heaviest = Math.max(8, ...arrows.map((arrow) => arrow.count));
  cy.batch(() => {
    cy.elements().remove();
    for (const card of shownCards) {
      card.node = cy.add({ data: { width: card.width, height: card.height }, position: { x: card.x, y: card.y } });
      card.element = cardElement(card);
      for (const event of ["mouseenter", "focus"]) card.element.addEventListener(event, () => highlight(card));
      for (const event of ["mouseleave", "blur"]) card.element.addEventListener(event, () => highlight(null));
      card.element.addEventListener("focus", () => focusCard(card));
    }
    for (const arrow of arrows) {
      const { from, to, count, label = formatNumber(count) } = arrow;
      const sideways = from.sideways && from.x < to.x;
      cy.add({
        data: { source: from.node.id(), target: to.node.id(), label, width: 1 + 2.2 * Math.sqrt(count / heaviest) },
        classes: ["faint", "possible"].filter((name) => arrow[name]).concat(sideways ? "sideways" : []),
      });
    }
  });
  (shownCards.find((card) => card.main) ?? shownCards[0])?.element.setAttribute("tabindex", 0);
  byId("cards").replaceChildren(...captions, ...shownCards.map((card) => card.element));
  fit();
}

/** Shows all of one card's arrows, and dims the cards that they do not touch. */
function highlight(chosen) {
  cy.batch(() => {
    cy.edges().removeClass("uses used").toggleClass("dim", Boolean(chosen));
    chosen?.node.outgoers("edge").addClass("uses");
    chosen?.node.incomers("edge").addClass("used");
  });
  const near = chosen?.node.closedNeighborhood();
  for (const card of shownCards) {
    card.element.classList.toggle("lit", card === chosen);
    card.element.classList.toggle("dim", Boolean(near) && !near.contains(card.node));
  }
}

/** Makes one card the diagram's only tab stop, and keeps it in sight. */
function focusCard(chosen) {
  for (const card of shownCards) card.element.tabIndex = card === chosen ? 0 : -1;
  const box = chosen.node.renderedBoundingBox();
  const hidden = box.x1 < 0 || box.y1 < 0 || box.x2 > cy.width() || box.y2 > cy.height();
  if (hidden && chosen.element.matches(":focus-visible")) cy.center(chosen.node);
}

function fit() {
  cy.resize();
  if (!shownCards.length) return;
  cy.fit(cy.nodes(), MARGIN);
  cy.zoom(Math.min(cy.zoom(), MAX_FIT_ZOOM));
  cy.center(cy.nodes());
}

function zoom(factor, centre = { x: cy.width() / 2, y: cy.height() / 2 }) {
  cy.zoom({ level: cy.zoom() * factor, renderedPosition: centre });
}

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

byId("cards").addEventListener("keydown", (event) => {
  const from = shownCards.find((card) => card.element === event.target);
  if (!from || event.altKey || !Object.hasOwn(DIRECTIONS, event.key)) return;
  event.preventDefault();
  const [dx, dy] = DIRECTIONS[event.key];
  const ahead = (to) => (to.x - from.x) * dx + (to.y - from.y) * dy;
  const offAxis = (to) => Math.abs((to.x - from.x) * dy + (to.y - from.y) * dx);
  const nearest = sortDescending(
    shownCards.filter((to) => ahead(to) > 1),
    (to) => -ahead(to) - (dx ? 4 : 0.5) * offAxis(to),
  );
  nearest[0]?.element.focus({ preventScroll: true });
});
byId("cards").addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const { left, top } = byId("stage").getBoundingClientRect();
    zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1, { x: event.clientX - left, y: event.clientY - top });
  },
  { passive: false },
);
cy.on("viewport", () => {
  byId("cards").style.transform = `translate(${cy.pan().x}px, ${cy.pan().y}px) scale(${cy.zoom()})`;
});
new ResizeObserver(fit).observe(byId("stage"));

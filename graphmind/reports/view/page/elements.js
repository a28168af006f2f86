// Builds the elements of the details panel. Every name and note becomes a text node: nothing is ever read as HTML.

const byId = (id) => document.getElementById(id);
// A list starts with a screenful of rows, and its button adds the second number of them.
const FIRST_ROWS = 12;
const MORE_ROWS = 200;

/** Creates an element. `tag` may end in classes, as in `p.quiet`. Empty children are left out. */
function element(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Gives an element its subsystem's colour, and returns it. */
function withTint(node, subsystem) {
  node.style.setProperty("--hue", subsystem?.hue ?? 40);
  if (subsystem && !subsystem.own) node.style.setProperty("--saturation", "8%");
  return node;
}

const linkTo = (part, title = part.title) => element("a", { href: part.route }, title);
const paragraph = (text, style = "quiet") => (text ? element(`p.${style}`, {}, text) : null);

function row(part, detail = part.detail, title = part.title) {
  const dot = part.subsystem && withTint(element("span.dot", {}), part.subsystem);
  return element("li", {}, element("a", { href: part.route }, dot, title), element("small", {}, detail));
}

/** Returns a titled list, or null if it is empty. A long one is shown a part at a time. */
function listing(title, items, makeRow = (item) => row(item), first = FIRST_ROWS) {
  if (!items.length) return null;
  const list = element("ul", {});
  const more = element("button", { type: "button" });
  const extend = (count) => {
    const added = items.slice(list.children.length, list.children.length + count).map((item) => makeRow(item));
    list.append(...added);
    more.textContent = `Show ${formatNumber(Math.min(MORE_ROWS, items.length - list.children.length))} more`;
    more.hidden = list.children.length === items.length;
    return added[0];
  };
  extend(first);
  more.addEventListener("click", () => extend(MORE_ROWS).querySelector("a")?.focus());
  return element("section", {}, element("h2", {}, title, " ", element("small", {}, formatNumber(items.length))), list, more);
}

function figures(pairs) {
  const tile = ([count, noun]) => element("div", {}, element("b", {}, formatNumber(count)), element("small", {}, noun));
  return element("div.figures", {}, pairs.map(tile));
}

function recordRow(record, part) {
  const isInPart = (place) => [place.part, place.part?.file, place.part?.subsystem].includes(part);
  const places = part ? record.places.filter(isInPart) : record.places;
  const states = ["changed", "gone"].filter((state) => places.some((place) => place.state === state));
  const warning = states.length ? element("span.warn", {}, ` · its code has ${states.join(" or ")}`) : null;
  return element("li.note", {}, linkTo(record), element("small", {}, record.detail, warning));
}

const recordsOn = (part) => listing("Notes, stashes and trails", part.records, (record) => recordRow(record, part), 4);

// Builds the details. Every name and note becomes a text node: nothing is ever read as HTML.

const byId = (id) => document.getElementById(id);
const FIRST_ROWS = 12;
const MORE_ROWS = 200;

/** `tag` may end in classes, as in `p.quiet`. Children that are not there are left out. */
function element(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children.flat().filter(Boolean));
  return made;
}

function tinted(made, subsystem) {
  made.style.setProperty("--hue", subsystem?.hue ?? 40);
  if (subsystem && !subsystem.own) made.style.setProperty("--saturation", "8%");
  return made;
}

const linkTo = (part, title = part.title) => element("a", { href: part.route }, title);
const paragraph = (text, style = "quiet") => text && element(`p.${style}`, {}, text);

function row(part, detail = part.detail, title = part.title) {
  const dot = part.subsystem && tinted(element("span.dot", {}), part.subsystem);
  return element("li", {}, element("a", { href: part.route }, dot, title), element("small", {}, detail));
}

/** A titled list, which shows a long one a part at a time. */
function listing(title, items, make = (item) => row(item), first = FIRST_ROWS) {
  if (!items.length) return null;
  const list = element("ul", {});
  const more = element("button", { type: "button" });
  const extend = (count) => {
    const added = items.slice(list.children.length, list.children.length + count).map((item) => make(item));
    list.append(...added);
    more.textContent = `Show ${number(Math.min(MORE_ROWS, items.length - list.children.length))} more`;
    more.hidden = list.children.length === items.length;
    return added[0];
  };
  extend(first);
  more.addEventListener("click", () => extend(MORE_ROWS).querySelector("a")?.focus());
  return element("section", {}, element("h2", {}, title, " ", element("small", {}, number(items.length))), list, more);
}

function figures(pairs) {
  const tile = ([count, noun]) => element("div", {}, element("b", {}, number(count)), element("small", {}, noun));
  return element("div.figures", {}, pairs.map(tile));
}

function recordRow(record, part) {
  const here = record.places.filter((it) => !part || [it.part, it.part?.file, it.part?.subsystem].includes(part));
  const states = ["changed", "gone"].filter((state) => here.some((place) => place.state === state));
  const warning = states.length > 0 && element("span.warn", {}, ` · its code has ${states.join(" or ")}`);
  return element("li.note", {}, linkTo(record), element("small", {}, record.detail, warning));
}

const recordsOn = (part) => listing("Notes, stashes and trails", part.records, (it) => recordRow(it, part), 4);

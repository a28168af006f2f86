// The address decides what is shown, so every page can be linked to and the browser's Back works.

const PROJECT = { title: "Overview", route: "#/" };
let current = PROJECT;
let upFrom = null;

/** What an address names, and the function that makes its page. */
function addressed(hash) {
  const [, kind, rest] = /^#?\/?([^/]*)\/?(.*)$/s.exec(hash);
  const [name, label, line] = rest.split(":").map(decodeURIComponent);
  const file = files.find((it) => it.path === name);
  if (!kind) return [PROJECT, projectPage];
  if (Object.hasOwn(SHELVES, kind)) return [{ ...SHELVES[kind], route: route(kind) }, shelfPage];
  if (kind === "subsystem") return [subsystems.find((it) => it.key === name), subsystemPage];
  if (kind === "file") return [file, filePage];
  if (kind !== "symbol") return [records.find((it) => it.id === name), recordPage];
  const namesakes = file?.symbols.filter((it) => it.label === label) ?? [];
  return [namesakes.find((it) => it.line === Number(line)) ?? namesakes[0], symbolPage];
}

function lineage(part) {
  const shelf = Object.keys(SHELVES).find((name) => part instanceof Remembered && SHELVES[name].kind === part.kind);
  if (shelf) return [PROJECT, { title: SHELVES[shelf].title, route: route(shelf) }, part];
  return part === PROJECT ? [part] : [...lineage(part.up ?? PROJECT), part];
}

function show() {
  let [part, makePage] = [];
  try {
    [part, makePage] = addressed(location.hash);
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
  }
  const lost = !part && paragraph("What that address names is not in this page.", "warn");
  if (lost) [part, makePage] = [PROJECT, projectPage];
  const { title = part.title, diagram, legend = [], details } = makePage(part);
  const steps = lineage(part);
  const brief = (step) => (step instanceof SourceFile ? splitPath(step.path)[0] : (step.name ?? step.title));
  current = part;

  document.title = part === PROJECT ? title : `${title} · ${data.project}`;
  byId("crumbs").replaceChildren(
    ...steps.slice(0, -1).map((step) => linkTo(step, brief(step))),
    element("span", { "aria-current": "page" }, brief(part)),
  );
  const section =
    [...byId("sections").children].find((link) => link.hash === steps[1]?.route) ?? byId("sections").firstChild;
  for (const link of byId("sections").children) link.ariaCurrent = link === section ? "true" : null;
  byId("legend").replaceChildren(...legend);
  byId("details").replaceChildren(element("h1", { tabindex: -1 }, title), ...[lost, ...details].filter(Boolean));
  byId("details").scrollTop = 0;
  draw(diagram);
}

const focusDiagram = () => byId("cards").querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
const focusDetails = () => byId("details").querySelector("h1").focus();

function goUp() {
  upFrom = current;
  location.hash = (lineage(current).at(-2) ?? PROJECT).route;
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light" : "Dark";
  paint();
}

const switchTheme = () => setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");

// Each with its button, if it has one, and its keys.
const ACTIONS = [
  [null, "/", () => searchBox.focus()],
  [null, "g", focusDiagram],
  [null, "u", goUp],
  ["skip", "d", focusDetails],
  ["zoom-in", "+=", () => zoom(1.25)],
  ["zoom-out", "-", () => zoom(0.8)],
  ["fit", "0", fit],
  ["theme", "t", switchTheme],
  ["show-keys", "?", () => byId("keys").showModal()],
  ["hide-keys", "", () => byId("keys").close()],
];
for (const [id, , act] of ACTIONS) if (id) byId(id).addEventListener("click", act);
document.addEventListener("keydown", (event) => {
  if (event.target === searchBox || byId("keys").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const act = ACTIONS.find(([, keys]) => event.key.length === 1 && keys.includes(event.key))?.[2];
  if (act) {
    event.preventDefault();
    act();
  }
});

window.addEventListener("hashchange", () => {
  // Someone who is moving through the diagram by keyboard stays in it, and on going up is on the card just left.
  const inDiagram = document.activeElement?.matches(".card:focus-visible");
  show();
  const left = shownCards.find((each) => each.part === upFrom);
  upFrom = null;
  if (inDiagram && left) left.element.focus({ preventScroll: true });
  else if (inDiagram && shownCards.length) focusDiagram();
  else focusDetails();
  byId("status").textContent = document.title;
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches ? "dark" : "light"));
setTheme(prefersDark.matches ? "dark" : "light");
byId("sections").append(
  linkTo(PROJECT, "Code"),
  ...Object.entries(SHELVES).map(([name, shelf]) =>
    element("a", { href: route(name) }, shelf.title, " ", element("small", {}, number(onShelf(shelf).length))),
  ),
);
show();

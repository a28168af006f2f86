// Shows the page for the current address, and binds the keys and buttons.
// The address alone decides what is shown, so every page can be linked to and the browser's Back works.

const PROJECT = { title: "Overview", route: "#/" };
let current = PROJECT;
let cameUpFrom = null;

/** Returns what an address names, and the function that makes its page. */
function resolveAddress(hash) {
  const [, kind, rest] = /^#?\/?([^/]*)\/?(.*)$/s.exec(hash);
  const [name, label, line] = rest.split(":").map(decodeURIComponent);
  const file = files.find((file) => file.path === name);
  if (!kind) return [PROJECT, projectPage];
  if (Object.hasOwn(RECORD_SECTIONS, kind)) return [{ ...RECORD_SECTIONS[kind], route: route(kind) }, recordSectionPage];
  if (kind === "subsystem") return [subsystems.find((subsystem) => subsystem.key === name), subsystemPage];
  if (kind === "file") return [file, filePage];
  if (kind !== "symbol") return [records.find((record) => record.id === name), recordPage];
  const namesakes = file?.symbols.filter((symbol) => symbol.label === label) ?? [];
  return [namesakes.find((symbol) => symbol.line === Number(line)) ?? namesakes[0], symbolPage];
}

/** Returns the parts that lead from the overview down to this one. */
function breadcrumbs(part) {
  const section = Object.keys(RECORD_SECTIONS).find((name) => part instanceof MemoryRecord && RECORD_SECTIONS[name].kind === part.kind);
  if (section) return [PROJECT, { title: RECORD_SECTIONS[section].title, route: route(section) }, part];
  return part === PROJECT ? [part] : [...breadcrumbs(part.container ?? PROJECT), part];
}

function show() {
  let [part, makePage] = [];
  try {
    [part, makePage] = resolveAddress(location.hash);
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
  }
  const notFound = part ? null : paragraph("What that address names is not in this page.", "warn");
  if (notFound) [part, makePage] = [PROJECT, projectPage];
  const { title = part.title, diagram, legend = [], details } = makePage(part);
  const steps = breadcrumbs(part);
  const shortTitle = (step) => (step instanceof SourceFile ? splitPath(step.path)[0] : (step.name ?? step.title));
  current = part;

  document.title = part === PROJECT ? title : `${title} · ${data.project}`;
  byId("crumbs").replaceChildren(
    ...steps.slice(0, -1).map((step) => linkTo(step, shortTitle(step))),
    element("span", { "aria-current": "page" }, shortTitle(part)),
  );
  const section =
    [...byId("sections").children].find((link) => link.hash === steps[1]?.route) ?? byId("sections").firstChild;
  for (const link of byId("sections").children) link.ariaCurrent = link === section ? "true" : null;
  byId("legend").replaceChildren(...legend);
  byId("details").replaceChildren(element("h1", { tabindex: -1 }, title), ...[notFound, ...details].filter(Boolean));
  byId("details").scrollTop = 0;
  draw(diagram);
}

const focusDiagram = () => byId("cards").querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
const focusDetails = () => byId("details").querySelector("h1").focus();

function goUp() {
  cameUpFrom = current;
  location.hash = (breadcrumbs(current).at(-2) ?? PROJECT).route;
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light" : "Dark";
  applyTheme();
}

const switchTheme = () => setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");

// Each action has its button, if there is one, its keys and its function.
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
for (const [id, , action] of ACTIONS) if (id) byId(id).addEventListener("click", action);
document.addEventListener("keydown", (event) => {
  if (event.target === searchBox || byId("keys").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = ACTIONS.find(([, keys]) => event.key.length === 1 && keys.includes(event.key))?.[2];
  if (action) {
    event.preventDefault();
    action();
  }
});

window.addEventListener("hashchange", () => {
  // Someone who is moving through the diagram by keyboard stays in it, and on going up is on the card just left.
  const inDiagram = document.activeElement?.matches(".card:focus-visible");
  show();
  const previous = shownCards.find((card) => card.part === cameUpFrom);
  cameUpFrom = null;
  if (inDiagram && previous) previous.element.focus({ preventScroll: true });
  else if (inDiagram && shownCards.length) focusDiagram();
  else focusDetails();
  byId("status").textContent = document.title;
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches ? "dark" : "light"));
setTheme(prefersDark.matches ? "dark" : "light");
byId("sections").append(
  linkTo(PROJECT, "Code"),
  ...Object.entries(RECORD_SECTIONS).map(([name, section]) =>
    element("a", { href: route(name) }, section.title, " ", element("small", {}, formatNumber(recordsIn(section).length))),
  ),
);
show();

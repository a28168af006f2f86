// Finds subsystems, files, symbols and records by any part of their names or text.

// This many results fit below the box without scrolling.
const MAX_RESULTS = 12;

const [searchBox, resultList] = [byId("search"), byId("results")];
let entries;
let results = [];
let selected = 0;

/** Scores how well a title matches: as a whole name, as a part of one, by one word, or not at all. */
function closeness(title, words) {
  const phrase = words.join(" ");
  if (title === phrase || title.endsWith(`.${phrase}`) || title.endsWith(`/${phrase}`)) return 30;
  if (title.includes(phrase)) return 15;
  return words.some((word) => title.includes(word)) ? 8 : 0;
}

/** Scores a part higher if it is central and has a short title. Tests lose almost a step of closeness. */
function importance(part) {
  const penalty = part.subsystem?.own === false ? 12 : 0;
  return Math.log1p(part.rank ?? 50) - part.title.length / 20 - penalty;
}

function find(query) {
  entries ??= [...subsystems, ...files, ...symbols.filter((symbol) => symbol.name), ...records].map((part) => ({
    part,
    title: part.title.toLowerCase(),
    rest: (part.text ?? part.file?.path ?? "").toLowerCase(),
  }));
  const words = query.toLowerCase().replaceAll("::", ".").split(/\s+/).filter(Boolean);
  const matches = [];
  for (const { part, title, rest } of words.length ? entries : []) {
    if (!words.every((word) => title.includes(word) || rest.includes(word))) continue;
    const sameCaseBonus = part.title === query.trim() ? 5 : 0;
    matches.push({ part, score: closeness(title, words) + importance(part) + sameCaseBonus });
  }
  return sortDescending(matches, (match) => match.score).map((match) => match.part);
}

function select(index) {
  selected = (index + results.length) % results.length;
  [...resultList.children].forEach((option, place) => option.setAttribute("aria-selected", place === selected));
  if (results.length) searchBox.setAttribute("aria-activedescendant", `result-${selected}`);
}

function showResults(open) {
  resultList.hidden = !open;
  searchBox.setAttribute("aria-expanded", open);
  if (!open) searchBox.removeAttribute("aria-activedescendant");
}

function search() {
  const matches = find(searchBox.value);
  results = matches.slice(0, MAX_RESULTS);
  const options = results.map((part, index) => {
    const kind = part instanceof Definition ? `${part.kind} · ` : "";
    const option = element(
      "li",
      { id: `result-${index}`, role: "option" },
      part.title,
      element("small", {}, kind + part.detail),
    );
    // A click would come too late: the box loses the focus first, which closes the list.
    option.addEventListener("mousedown", (event) => (event.preventDefault(), choose(part)));
    return option;
  });
  resultList.replaceChildren(
    ...(options.length ? options : [element("li", { role: "option", "aria-disabled": true }, "Nothing matches")]),
  );
  showResults(Boolean(searchBox.value.trim()));
  select(0);
  byId("status").textContent = searchBox.value.trim() ? pluralize(matches.length, "result") : "";
}

function choose(part) {
  searchBox.value = "";
  results = [];
  searchBox.blur();
  location.hash = part.route;
}

searchBox.addEventListener("input", search);
searchBox.addEventListener("focus", () => searchBox.value && search());
searchBox.addEventListener("blur", () => showResults(false));
searchBox.addEventListener("keydown", (event) => {
  const action = new Map([
    ["ArrowDown", () => select(selected + 1)],
    ["ArrowUp", () => select(selected - 1)],
    ["Enter", () => results.length && choose(results[selected])],
    ["Escape", () => searchBox.blur()],
  ]).get(event.key);
  if (action) {
    event.preventDefault();
    action();
  }
});

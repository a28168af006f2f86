// Finds subsystems, files, symbols and records by any part of their names or text.

const MOST_RESULTS = 12;

const [searchBox, resultList] = [byId("search"), byId("results")];
let entries;
let results = [];
let selected = 0;

function find(query) {
  entries ??= [...subsystems, ...files, ...symbols.filter((it) => it.name), ...records].map((part) => ({
    part,
    title: part.title.toLowerCase(),
    rest: (part.text ?? part.file?.path ?? "").toLowerCase(),
  }));
  const words = query.toLowerCase().replaceAll("::", ".").split(/\s+/).filter(Boolean);
  const whole = words.join(" ");
  const found = [];
  for (const { part, title, rest } of words.length ? entries : []) {
    if (!words.every((word) => title.includes(word) || rest.includes(word))) continue;
    const exact = title === whole || title.endsWith(`.${whole}`) || title.endsWith(`/${whole}`);
    const closeness = exact ? 30 : title.includes(whole) ? 15 : words.some((word) => title.includes(word)) ? 8 : 0;
    const standing = (part.subsystem?.own === false ? -12 : 0) + Math.log1p(part.rank ?? 50) - title.length / 20;
    found.push({ part, score: closeness + standing + 5 * (part.title === query.trim()) });
  }
  return largest(found, (it) => it.score).map((it) => it.part);
}

function select(at) {
  selected = (at + results.length) % results.length;
  [...resultList.children].forEach((option, place) => option.setAttribute("aria-selected", place === selected));
  if (results.length) searchBox.setAttribute("aria-activedescendant", `result-${selected}`);
}

function showResults(open) {
  resultList.hidden = !open;
  searchBox.setAttribute("aria-expanded", open);
  if (!open) searchBox.removeAttribute("aria-activedescendant");
}

function search() {
  const found = find(searchBox.value);
  results = found.slice(0, MOST_RESULTS);
  const options = results.map((part, at) => {
    const kind = part instanceof Definition ? `${part.kind} · ` : "";
    const option = element(
      "li",
      { id: `result-${at}`, role: "option" },
      part.title,
      element("small", {}, kind + part.detail),
    );
    // Before the box loses the focus, which closes the list.
    option.addEventListener("mousedown", (event) => (event.preventDefault(), choose(part)));
    return option;
  });
  resultList.replaceChildren(
    ...(options.length ? options : [element("li", { role: "option", "aria-disabled": true }, "Nothing matches")]),
  );
  showResults(Boolean(searchBox.value.trim()));
  select(0);
  byId("status").textContent = searchBox.value.trim() && counted(found.length, "result");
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
  const act = new Map([
    ["ArrowDown", () => select(selected + 1)],
    ["ArrowUp", () => select(selected - 1)],
    ["Enter", () => results.length && choose(results[selected])],
    ["Escape", () => searchBox.blur()],
  ]).get(event.key);
  if (act) {
    event.preventDefault();
    act();
  }
});

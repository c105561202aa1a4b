
// The tabs, filters and pages. Only one page of one section is ever in the document.

const sections = [
  { id: "errors", label: "Errors", alarm: true, open: true },
  { id: "unknowns", label: "Outcome unknown", alarm: true, open: true, about: "Another run began these calls, or was about to, and saved no result." },
  { id: "rules", label: "Rules", alarm: plan.rules?.[0].kinds[0] === "fail", open: true },
  { id: "changes", label: "Changes" },
  { id: "deferred", label: "Deferred", open: true,
    about: "The apply plans these in a later round, once it has made what they wait for. This is what is known of them." },
  { id: "causes", label: "Causes", items: rootCauses, pageSize: 10,
    about: "Each root cause, and what follows from it. Choose a node to find its changes." },
  { id: "checks", label: "Failed checks", alarm: true, open: true },
  { id: "renames", label: "Renames", open: true,
    about: "Paste these blocks into the root module to keep the objects, instead of destroying them and creating them again." },
  { id: "drift", label: "Drift", about: "These objects differ from state. They have changed outside of plinth, unless a note gives another reason." },
  { id: "held", label: "Held back", about: "These changes will not be made." },
  { id: "outputs", label: "Outputs", open: true },
  { id: "stacks", label: "Stacks", about: "Each stack that was planned, those that need attention first." },
  { id: "warnings", label: "Warnings", open: true },
].map((section) => ({ items: plan[section.id] ?? [], pageSize: 100, ...section })).filter((section) => section.items.length > 0);

// found is the changes that a node of the graph stands for.
const view = { section: sections[0], page: 0, open: false, kinds: new Set(), found: null };
const rootModule = "(root)";

function passesFilters(row) {
  const module = byId("module").value, origin = byId("origin").value, stack = byId("stack").value;
  return (view.kinds.size === 0 || row.kinds.some((kind) => view.kinds.has(kind))) &&
    (!module || `${row.module ?? rootModule}.`.startsWith(`${module}.`)) &&
    (!stack || row.stack === stack) &&
    (!origin || row.origin === origin) &&
    (!view.found || view.found.rows.has(row));
}

function refilter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => ({ word, ...causesMatching(word) }));
  for (const section of sections) {
    const matches = section.id === "causes"
      ? (root) => words.every(({ trees }) => trees.has(root))
      : (row) => words.every(({ word, chains }) => rowMatches(row, word) || row.causes?.some((i) => chains[i]));
    section.shown = (section.id === "changes" ? section.items.filter(passesFilters) : section.items).filter(matches);
    const part = section.shown.length < section.items.length ? `${number(section.shown.length)} of ` : "";
    section.count.textContent = part + number(section.items.length);
  }
  for (const chip of byId("kinds").children) chip.setAttribute("aria-pressed", view.kinds.has(chip.value));
  turnTo(0);
}

function turnTo(page) {
  const { id, items, shown, pageSize } = view.section, start = page * pageSize, end = Math.min(start + pageSize, shown.length);
  const paged = shown.length > pageSize, narrowed = shown.length < items.length, found = id === "changes" && view.found;
  view.page = page;
  byId("list").replaceChildren(...shown.slice(start, end).map((item) =>
    id === "causes" ? renderGraph(item, findChanges) : renderRow(item, view.open)));
  byId("status").textContent = [
    shown.length === 0 ? "Nothing matches" : paged ? `${number(start + 1)}–${number(end)} of ${number(shown.length)}` : `${number(shown.length)} shown`,
    narrowed && `${number(items.length - shown.length)} filtered out`,
    found && `from the graph: ${found.text}`,
  ].filter(Boolean).join(" · ");
  byId("clear").hidden = !narrowed && !found;
  byId("previous").hidden = byId("next").hidden = !paged;
  byId("previous").disabled = page === 0;
  byId("next").disabled = byId("onward").hidden = end === shown.length;
  byId("expand").hidden = id === "causes" || shown.length === 0;
  byId("expand").textContent = view.open ? "Collapse all" : "Expand all";
  // The blocks of different stacks go in different files.
  byId("copy").hidden = id !== "renames" || shown.some((row) => row.stack !== shown[0].stack) || !navigator.clipboard;
  byId("copy").textContent = "Copy blocks";
}

function select(section, open = section.open) {
  Object.assign(view, { section, open });
  for (const other of sections) {
    other.tab.setAttribute("aria-selected", other === section);
    other.tab.tabIndex = other === section ? 0 : -1;
  }
  byId("panel").setAttribute("aria-labelledby", section.tab.id);
  byId("about").textContent = section.about ?? "";
  byId("filters").hidden = section.id !== "changes";
  refilter();
}

function clearFilters() {
  byId("search").value = byId("module").value = byId("origin").value = byId("stack").value = "";
  view.kinds.clear();
  view.found = null;
}

function focusList() {
  scrollTo(0, 0);
  byId("list").querySelector("summary, button")?.focus();
}

function findChanges(rows, text) {
  clearFilters();
  view.found = { rows, text };
  select(sections.find((section) => section.id === "changes"), rows.size === 1);
  focusList();
}

function buildHeader() {
  document.title = byId("headline").textContent = plan.headline;
  byId("headline").classList.toggle("failed", plan.failed === true);
  appendEach(byId("facts"), plan.facts ?? [], (fact) => element("span", "", fact));
  if (plan.digest) byId("facts").append(element("span", "", "Digest ", element("code", "digest", plan.digest)));
}

function buildTabs() {
  for (const [i, section] of sections.entries()) {
    section.count = element("span", section.alarm ? "count alarm" : "count");
    section.tab = button("", () => select(section), section.label, " ", section.count);
    section.tab.id = `tab-${section.id}`;
    section.tab.setAttribute("role", "tab");
    section.tab.addEventListener("keydown", (event) => {
      const to = { ArrowLeft: i - 1, ArrowRight: (i + 1) % sections.length, Home: 0, End: -1 }[event.key];
      if (to === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      select(sections.at(to));
      view.section.tab.focus();
    });
    byId("tabs").append(section.tab);
  }
}

function buildChoice(id, everything, counts, nameOf) {
  byId(id).append(new Option(everything, ""));
  appendEach(byId(id), [...counts.keys()].sort(), (value) => new Option(`${nameOf(value)} (${number(counts.get(value))})`, value));
  byId(id).addEventListener("change", refilter);
}

// modulesOf lists the module call that holds a row, and those around it.
function modulesOf(row) {
  if (!row.module) return [rootModule];
  const steps = row.module.split(".");
  return Array.from({ length: steps.length / 2 }, (_, i) => steps.slice(0, 2 * i + 2).join("."));
}

function buildFilters() {
  const kinds = tally(changes.flatMap((row) => row.kinds));
  for (const kind of plan.kinds.filter((name) => kinds.has(name))) {
    const toggle = () => {
      if (!view.kinds.delete(kind)) view.kinds.add(kind);
      refilter();
    };
    const chip = button(`chip ${kind}`, toggle, element("b", "", number(kinds.get(kind))), " ", kind);
    chip.value = kind;
    byId("kinds").append(chip);
  }
  buildChoice("module", "All modules", tally(changes.flatMap(modulesOf)), (module) => module);
  buildChoice("origin", "Any origin", tally(changes.flatMap((row) => row.origin ?? [])), (origin) => originNames[origin]);
  buildChoice("stack", "All stacks", tally(changes.flatMap((row) => row.stack ?? [])), (stack) => stack);
  byId("stack").hidden = !changes.some((row) => row.stack);
  byId("module").hidden = !changes.some((row) => row.module);
  byId("origin").hidden = !changes.some((row) => row.origin);
}

function listen() {
  const onClick = (id, act) => byId(id).addEventListener("click", act);
  const turn = (by) => (event) => {
    turnTo(view.page + by);
    if (event.target.disabled || event.target.id === "onward") focusList();
  };
  onClick("previous", turn(-1));
  onClick("next", turn(1));
  onClick("onward", turn(1));
  onClick("expand", () => {
    view.open = !view.open;
    turnTo(view.page);
  });
  onClick("clear", () => {
    clearFilters();
    select(view.section);
    focusList();
  });
  onClick("copy", () => navigator.clipboard.writeText(view.section.shown.map(textOf).join("\n\n") + "\n")
    .then(() => "Copied", () => "The browser refused; select the text instead")
    .then((outcome) => { byId("copy").textContent = outcome; }));
  byId("search").addEventListener("input", refilter);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  });
}

buildHeader();
if (sections.length === 0) {
  byId("search").hidden = byId("tabs").hidden = byId("panel").hidden = true;
} else {
  buildTabs();
  buildFilters();
  listen();
  select(sections[0]);
}


// Rows: a summary at once, and the rest when opened.

const toneClasses = { "+": "added", "-": "removed", "~": "changed", "!": "forces", "#": "muted" };
const originNames = { branch: "this branch", drift: "drift", base: "already on base" };
const chainEnds = 6;

const textOf = (row) => (row.lines ?? []).map((line) => line.slice(1)).join("\n");

function rowMatches(row, word) {
  row.searchText ??= [row.stack, row.subject, row.outcome, ...(row.notes ?? []), textOf(row)].join("\n").toLowerCase();
  return row.searchText.includes(word);
}

function renderRow(row, open) {
  const summary = element("summary", "",
    element("span", "badge", row.kinds[0]),
    element("span", "title", row.stack && element("span", "tag stack", row.stack), row.stack && " ",
      element("span", "subject", row.subject), " ", element("span", "outcome", row.outcome)),
    ...row.kinds.slice(1).map((kind) => element("span", "tag", kind)),
    row.origin && element("span", "tag origin", originNames[row.origin]));
  const details = element("details", `row ${row.kinds[0]}`, summary);
  const fill = () => {
    if (details.childElementCount === 1) details.append(renderBody(row));
  };
  // The toggle event comes a frame late, and would show an empty row first.
  summary.addEventListener("click", fill);
  details.addEventListener("toggle", fill);
  if (open) {
    fill();
    details.open = true;
  }
  return details;
}

function renderBody(row) {
  const body = element("div", "body");
  appendEach(body, row.notes ?? [], (note) => element("p", "note", note));
  appendEach(body, row.causes ?? [], renderChain);
  if (row.lines) {
    const renderLine = (line) => element("span", toneClasses[line[0]], line.slice(1) + "\n");
    body.append(element("pre", "diff", appendEach(element("code"), row.lines, renderLine)));
  }
  return body;
}

function renderChain(last) {
  const links = [];
  for (let i = last; i >= 0; i = causes[i].because) links.push(causes[i]);
  links.reverse();
  const renderLink = (link) => element("li", "", link.text, " ", link.at && element("span", "at", link.at));
  const list = element("ol", "chain");
  list.setAttribute("aria-label", "Chain of causes");
  if (links.length <= 2 * chainEnds + 1) return appendEach(list, links, renderLink);
  const showAll = () => {
    list.replaceChildren();
    appendEach(list, links, renderLink).tabIndex = -1;
    list.focus();
  };
  list.append(...links.slice(0, chainEnds).map(renderLink),
    element("li", "", button("", showAll, `${number(links.length - 2 * chainEnds)} more links`)),
    ...links.slice(-chainEnds).map(renderLink));
  return list;
}

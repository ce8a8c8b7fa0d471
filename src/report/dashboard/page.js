// The request list, the grid and the side panel. Outside text only ever becomes a text node.
// What the reader has chosen is in the address, and the page is drawn from that.

/**
 * The shapes that details.rs and receipts.rs write.
 * @typedef {{files: string[], decision: string, reason: string, detail: string, is_path: boolean,
 *   receipt: string | null, failed: boolean, flaky: boolean, took: string}} Group
 * @typedef {{id: string, time: string, date: string, agent: string, command: string, decision: string,
 *   result: string, outcome: string, took: string, saved: string | null, is_suite: boolean, tests: string | null,
 *   share: string | null, groups: number[]}} Entry
 * @typedef {{facts: [string, string][], inputs: [string, string, string][], more_inputs: number,
 *   failed_tests: [string, string][], more_failed_tests: number, failed_files: string[],
 *   output: string, output_note: string | null}} Receipt
 * @typedef {{requests: Entry[], groups: Group[], receipts: Record<string, Receipt | undefined>,
 *   reasons: Record<string, string>}} Details
 * @typedef {Node | string | null | undefined | false} Child
 */

const PAGE_ROWS = 15;
const GRID_COLUMNS = 42;
const GRID_ROWS = 200;
const POLL_MS = 1500;
const MARKS = /** @type {Record<string, string>} */ ({ passed: "✓", failed: "✕", interrupted: "–" });

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {(page: Document) => Details} */
const detailsOf = (page) => JSON.parse(page.getElementById("details")?.textContent ?? "");
let details = detailsOf(document);
let shownRows = PAGE_ROWS;
const panel = /** @type {HTMLDialogElement} */ (byId("panel"));

/**
 * Makes an element from a name such as `span.badge.ran`.
 * @param {string} name
 * @param {Child[]} children
 */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @param {string} name
 * @param {() => void} onclick
 * @param {Child[]} children
 */
const button = (name, onclick, ...children) => Object.assign(el(name, ...children), { onclick });

/** @param {Entry} request */
const groupsOf = (request) => request.groups.map((position) => details.groups[position]);
/** @param {string} word */
const badge = (word) => el(`span.badge.${word}`, word);
/** @param {string[]} values */
const distinct = (values) => [...new Set(values)].sort();

/**
 * @param {string} name
 * @param {[string, Child][]} pairs
 */
const definitions = (name, pairs) =>
  el(name, ...pairs.flatMap(([term, value]) => (value ? [el("dt", term), el("dd", value)] : [])));

/** @param {string} text */
const pathCode = (text) => Object.assign(el("code.path", el("bdi", text)), { title: text });
/** @type {(text: string, id: string) => HTMLElement} */
const pointer = (text, id) => el("p.note", text, " See ", el("code", `click show ${id}`));

// The address

/** @param {string} name */
const chosen = (name) => new URLSearchParams(location.search).get(name);

/**
 * @param {Record<string, string | null>} changes
 * @param {"pushState" | "replaceState"} how Only opening and closing the panel are steps for Back.
 */
function choose(changes, how) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  history[how](null, "", url);
}

/** @type {(request: string | null, receipt?: string | null) => void} */
function visit(request, receipt = null) {
  choose({ request, receipt }, "pushState");
  drawPanel();
}

// The side panel

function drawPanel() {
  const [id, receipt] = [chosen("request"), chosen("receipt")];
  if (!id) return panel.close();
  const request = details.requests.find((it) => it.id.startsWith(id.slice(0, it.id.length)));
  if (!request) openPanel(`Request ${id}`, null, pointer("This page holds only the newest requests.", id));
  else if (receipt) openReceipt(receipt, request);
  else openRequest(request);
}

/**
 * @param {string} title
 * @param {(() => void) | null} back
 * @param {Child[]} content
 */
function openPanel(title, back, ...content) {
  const heading = Object.assign(el("h2", title), { id: "panel-title" });
  const close = button("button", () => visit(null), "Close");
  panel.replaceChildren(el("div", el("header", back && button("button", back, "← Back"), heading, close), ...content));
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
  close.focus();
}

/** @param {Entry} request */
function openRequest(request) {
  const groups = groupsOf(request);
  const facts = definitions("dl", [
    ["Result", el("span", badge(request.decision), " ", request.outcome)],
    ["Agent", request.agent],
    ["Date", request.date],
    ["Took", request.took],
    ["Saved", request.saved && `${request.saved} (estimate)`],
  ]);
  const heading = el("h3", request.tests ?? (request.is_suite ? "By file" : "As one command"));
  const failures = failedReceipts(request).flatMap((id) => outcomeOf(id, true));
  const cards = groups.map((group) => groupCard(group, request));
  openPanel(`Request ${request.id}`, null, el("pre", request.command), facts, ...failures, heading, el("div.groups", ...cards));
}

/**
 * A failure that is replayed whole is one group, with the files that passed too.
 * @param {Group} group
 */
function failedFiles(group) {
  const known = details.receipts[group.receipt ?? ""]?.failed_files ?? [];
  return group.failed ? group.files.filter((file) => known.length === 0 || known.includes(file)) : [];
}

/** @param {Entry} request */
function failedReceipts(request) {
  const groups = request.result === "failed" ? groupsOf(request) : [];
  const failed = groups.filter((group) => group.failed);
  return distinct((failed.length > 0 ? failed : groups).flatMap((group) => group.receipt ?? []));
}

/**
 * A receipt's failed tests and its output.
 * @param {string} id
 * @param {boolean} isBrief The output is folded away where the tests' messages tell enough.
 * @returns {Child[]}
 */
function outcomeOf(id, isBrief) {
  const receipt = details.receipts[id];
  if (!receipt) return [pointer("This page holds only the newest receipts that are still in the store.", id)];
  const tests = receipt.failed_tests;
  const output = [
    receipt.output_note && pointer(receipt.output_note, id),
    receipt.output ? el("pre.output", receipt.output) : !receipt.output_note && el("p.note", "It printed nothing."),
  ];
  const isFolded = isBrief && tests.length > 0 && tests.every(([, message]) => message);
  return [
    tests.length > 0 && el("h3", "Failed tests"),
    ...tests.map(([name, message]) => el("div.failure", el("code", name), message && el("pre", message))),
    receipt.more_failed_tests > 0 && pointer(`${receipt.more_failed_tests.toLocaleString()} more are not listed.`, id),
    ...(isFolded ? [el("details", el("summary", "Output"), ...output)] : [el("h3", "Output"), ...output]),
  ];
}

/**
 * @param {Group} group
 * @param {Entry} request
 */
function groupCard(group, request) {
  const { receipt } = group;
  const header = el(
    "header",
    badge(group.decision),
    group.failed && badge("failed"),
    group.flaky && badge("flaky"),
    el("code.note", group.reason),
    group.decision !== "skipped" && el("span.note", group.took),
    receipt && button("button.receipt", () => visit(request.id, receipt), "Receipt ", el("code", receipt)),
  );
  const cause = el("p.words", details.reasons[group.reason], group.detail && ": ", el("code", group.detail));
  return el("div.group", header, group.files.length > 0 && el("code", group.files.join(", ")), cause);
}

/**
 * @param {string} id
 * @param {Entry} request
 */
function openReceipt(id, request) {
  const receipt = details.receipts[id];
  /** @type {[string, Child][]} */
  const inputs = (receipt?.inputs ?? []).map(([role, name, note]) => [role, el("span", name, " ", el("span.note", note))]);
  const more = receipt?.more_inputs ?? 0;
  openPanel(
    `Receipt ${id}`,
    () => visit(request.id),
    definitions("dl", receipt?.facts ?? []),
    ...outcomeOf(id, false),
    inputs.length + more > 0 && el("h3", "Inputs"),
    definitions("dl.inputs", inputs),
    more > 0 && pointer(`${more.toLocaleString()} more are not listed.`, `${id} --inputs`),
  );
}

// The list

/** @param {Entry} request */
function requestRow(request) {
  const first = groupsOf(request).at(0);
  const mark = el(`span.mark.${request.result}`, MARKS[request.result]);
  const detail = first?.detail && (first.is_path ? pathCode(first.detail) : el("code", first.detail));
  const cause = detail || el("span.note", details.reasons[first?.reason ?? ""]);
  const remark = request.result === "interrupted" ? "interrupted" : request.share;
  const why = el("span.why", el("code", first?.reason), cause, remark && el("span.note.share", remark));
  const row = button(
    "button.row",
    () => visit(request.id),
    Object.assign(mark, { role: "img", ariaLabel: request.outcome, title: request.outcome }),
    badge(request.decision),
    el("code", request.command),
    Object.assign(why, { title: details.reasons[first?.reason ?? ""] ?? "" }),
    el("span.note.agent", request.agent),
    el("span.number.took", request.took),
    el("time.note.number", request.time),
  );
  return Object.assign(row, { id: `row-${request.id}` });
}

/** What each menu filters by. @type {Record<string, (request: Entry) => string[]>} */
const FACETS = {
  decision: (request) => [request.decision],
  result: (request) => [request.result],
  reason: (request) => groupsOf(request).map((group) => group.reason),
  agent: (request) => [request.agent],
};

/**
 * What a search looks at in a group. A file that was merely reused is in nearly every request.
 * @param {Group} group
 */
const wordsOf = (group) => [
  group.reason,
  group.receipt,
  group.flaky ? "flaky" : null,
  ...(group.decision === "ran" ? [group.detail, ...group.files] : failedFiles(group)),
];

function matchingRequests() {
  /** @type {(texts: (string | null)[], word: string) => boolean} */
  const has = (texts, word) => texts.some((text) => text?.toLowerCase().includes(word));
  let matching = details.requests;
  for (const [id, values] of Object.entries(FACETS)) {
    const wanted = chosen(id);
    if (wanted) matching = matching.filter((request) => values(request).includes(wanted));
  }
  for (const word of chosen("search")?.toLowerCase().match(/\S+/g) ?? []) {
    const inGroup = details.groups.map((group) => has(wordsOf(group), word));
    // The output of a suite also names the files that passed, so its messages are searched where it has any.
    const inErrors = Object.entries(details.receipts).filter(([, receipt]) => {
      const tests = receipt?.failed_tests ?? [];
      return has([...tests.flat(), tests.some(([, message]) => message) ? null : (receipt?.output ?? null)], word);
    });
    const erring = new Set(inErrors.map(([id]) => id));
    matching = matching.filter(
      (request) =>
        has([request.id, request.command, request.agent, request.result, request.decision], word) ||
        request.groups.some((at) => inGroup[at]) ||
        failedReceipts(request).some((id) => erring.has(id)),
    );
  }
  return matching;
}

/** Rows that are there already stay, and so does the focus. */
function drawList() {
  const list = byId("requests");
  const matching = matchingRequests();
  const rows = matching.slice(0, shownRows).map((request) => byId(`row-${request.id}`) ?? requestRow(request));
  const wanted = new Set(/** @type {Element[]} */ (rows));
  for (const row of [...list.children]) if (!wanted.has(row)) row.remove();
  rows.forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at] ?? null));
  const shown = `${rows.length.toLocaleString()} of ${matching.length.toLocaleString()}`;
  byId("matches").textContent = matching.length ? `Showing ${shown}` : "No request matches.";
  byId("show-more").hidden = rows.length === matching.length;
}

/**
 * Gives a menu these entries after its first, and selects one.
 * @param {string} id
 * @param {string[]} values
 * @param {string} value
 */
function fillMenu(id, values, value) {
  const menu = /** @type {HTMLSelectElement} */ (byId(id));
  const wanted = distinct([...values, value].filter(Boolean));
  if (wanted.join("\n") !== [...menu.options].slice(1).map((option) => option.value).join("\n")) {
    menu.length = 1;
    menu.append(...wanted.map((it) => new Option(it, it)));
  }
  menu.value = value;
}

function drawHistory() {
  for (const [id, values] of Object.entries(FACETS)) fillMenu(id, details.requests.flatMap(values), chosen(id) ?? "");
  control("search").value = chosen("search") ?? "";
  drawList();
  const suites = details.requests.filter((request) => request.is_suite).map((request) => request.command);
  fillMenu("grid-of", suites, chosen("grid") ?? suites[0] ?? "");
  drawGrid(control("grid-of").value);
}

function startList() {
  const list = byId("requests");
  byId("filters").oninput = (event) => {
    const { id, value } = /** @type {HTMLInputElement} */ (event.target);
    choose({ [id]: value || null }, "replaceState");
    shownRows = PAGE_ROWS;
    drawList();
  };
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("show-more").onclick = () => {
    const next = shownRows;
    shownRows += 100;
    drawList();
    focus(list.children[next]);
  };
  list.onkeydown = (event) => {
    const row = /** @type {Element} */ (event.target);
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (focus(next)) event.preventDefault();
  };
  document.onkeydown = (event) => {
    if (event.key === "/" && !panel.open && event.target !== byId("search")) {
      event.preventDefault();
      focus(byId("search"));
    }
  };
}

/** @param {Element | null | undefined} element */
function focus(element) {
  if (element instanceof HTMLElement) element.focus();
  return Boolean(element);
}

// The grid

/**
 * Rows are test files and not groups, since a suite is grouped anew from time to time.
 * @param {string} command Empty for all commands, a row each.
 */
function drawGrid(command) {
  const requests = details.requests.filter((request) => !command || request.command === command);
  const columns = requests.slice(0, GRID_COLUMNS).reverse();
  /** @type {Map<string, HTMLElement[]>} */
  const rows = new Map();
  /** @type {(name: string, column: number, state: string, title: string) => void} */
  const place = (name, column, state, title) => {
    const cell = button(`button.cell.${state}`, () => visit(columns[column].id));
    const cells = rows.get(name) ?? [];
    cells[column] = Object.assign(cell, { title: `${columns[column].time} · ${title}`, tabIndex: -1 });
    rows.set(name, cells);
  };
  columns.forEach((request, column) => {
    const groups = groupsOf(request);
    for (const group of command ? groups : groups.slice(0, 1)) {
      const names = !command ? [request.command] : group.files.length ? group.files : ["(whole command)"];
      const isByFile = command && group.files.length > 0;
      const failed = new Set(isByFile ? failedFiles(group) : request.result === "failed" ? names : []);
      for (const name of names) {
        const title = `${group.decision}${failed.has(name) ? ", failed" : ""}: ${group.reason} ${group.detail}`;
        place(name, column, failed.has(name) ? "failed" : group.decision, title);
      }
    }
  });
  const shown = [...rows].sort(([a], [b]) => a.localeCompare(b)).slice(0, GRID_ROWS);
  const table = el("table");
  table.style.setProperty("--columns", String(columns.length));
  for (const [name, cells] of shown) {
    const label = Object.assign(el("th", command ? pathCode(name) : el("code", name)), { scope: "row", title: name });
    table.append(el("tr", label, ...columns.map((_, column) => el("td", cells[column]))));
  }
  table.querySelector("button")?.removeAttribute("tabindex");
  byId("grid").replaceChildren(table);
  byId("grid").scrollLeft = table.offsetWidth;
  const cut = rows.size > shown.length ? `; the first ${shown.length} of ${rows.size} rows` : "";
  byId("grid-note").textContent = `One column for each of the last ${columns.length} requests, newest on the right${cut}`;
}

/**
 * The grid is one stop for Tab, and the arrows move inside it.
 * @param {KeyboardEvent} event
 */
function moveInGrid(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const from = /** @type {HTMLElement} */ (event.target);
  const start = from.closest("td");
  const rows = from.closest("table")?.rows;
  if (!step || !start || !rows) return;
  event.preventDefault();
  let [row, column] = [start.closest("tr")?.rowIndex ?? 0, start.cellIndex];
  for (let cell; (cell = rows[(row += step[0])]?.cells[(column += step[1])]); ) {
    const next = cell.querySelector("button");
    if (next) {
      [from.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
      return;
    }
  }
}

function startGrid() {
  const menu = control("grid-of");
  menu.onchange = () => {
    choose({ grid: menu.value }, "replaceState");
    drawGrid(menu.value);
  };
  byId("grid").onkeydown = moveInGrid;
}

// New requests

/** @param {string} path */
async function fetchText(path) {
  const response = await fetch(`${path}?token=${chosen("token")}`);
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

/** Takes over what a newer page says, and leaves the reader's place as it is. */
async function catchUp() {
  if (document.hidden || (await fetchText("version")) === document.body.dataset.version) return;
  const page = new DOMParser().parseFromString(await fetchText("."), "text/html");
  if (!page.getElementById("history") !== !byId("history")) return location.reload();
  for (const part of page.querySelectorAll("[data-live]")) {
    const old = byId(part.id);
    if (old.querySelector("details[open]")) part.querySelector("details")?.setAttribute("open", "");
    old.replaceWith(part);
  }
  document.body.dataset.version = page.body.dataset.version;
  details = detailsOf(page);
  if (byId("history")) drawHistory();
}

async function follow() {
  byId("offline").hidden = await catchUp().then(
    () => true,
    () => false,
  );
  setTimeout(follow, POLL_MS);
}

function startTheme() {
  const root = document.documentElement;
  /** @param {() => void} use Storage can be refused to a file, and then the choice is not kept. */
  const withStorage = (use) => Promise.resolve().then(use).catch(console.debug);
  withStorage(() => (root.dataset.theme = localStorage.getItem("click-theme") ?? ""));
  byId("theme").onclick = () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = (root.dataset.theme = dark ? "light" : "dark");
    withStorage(() => localStorage.setItem("click-theme", theme));
  };
}

startTheme();
panel.addEventListener("click", (event) => event.target === panel && visit(null));
panel.addEventListener("cancel", () => visit(null));
if (byId("history")) {
  startList();
  startGrid();
  onpopstate = () => {
    drawHistory();
    drawPanel();
  };
  drawHistory();
  drawPanel();
}
if ("version" in document.body.dataset) setTimeout(follow, POLL_MS);

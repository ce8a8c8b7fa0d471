// The request list, the grid and the side panel. Outside text only ever becomes a text node.

/**
 * The shapes that details.rs and receipts.rs write.
 * @typedef {{files: string[], decision: string, reason: string, detail: string, receipt: string | null,
 *   failed: boolean, flaky: boolean, took: string}} Group
 * @typedef {{id: string, time: number, agent: string, command: string, decision: string, passed: boolean,
 *   outcome: string, took: string, saved: string | null, split: boolean, tests: string | null,
 *   share: string | null, groups: number[]}} Entry
 * @typedef {{facts: [string, string][], inputs: [string, string, string][], more_inputs: number,
 *   failed_tests: string[] | null, more_failed_tests: number, output: string, output_note: string | null}} Receipt
 * @typedef {{requests: Entry[], groups: Group[], receipts: Record<string, Receipt | undefined>,
 *   reasons: Record<string, string>}} Details
 * @typedef {Node | string | null | undefined | false} Child
 */

const PAGE_ROWS = 15;
const GRID_COLUMNS = 42;
const GRID_ROWS = 200;
const CLOCK = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {Details} */
const details = JSON.parse(byId("details").textContent ?? "");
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

// The side panel

/**
 * @param {string} title
 * @param {(() => void) | null} back
 * @param {Child[]} content
 */
function openPanel(title, back, ...content) {
  const heading = Object.assign(el("h2", title), { id: "panel-title" });
  const close = button("button", () => panel.close(), "Close");
  panel.replaceChildren(el("div", el("header", back && button("button", back, "← Back"), heading, close), ...content));
  if (!panel.open) panel.showModal();
  close.focus();
}

/** @param {Entry} request */
function openRequest(request) {
  const groups = groupsOf(request);
  const facts = definitions("dl", [
    ["Result", el("span", badge(request.decision), " ", request.outcome)],
    ["Agent", request.agent],
    ["Date", new Date(request.time).toLocaleString()],
    ["Took", request.took],
    ["Saved", request.saved && `${request.saved} (estimate)`],
  ]);
  const parts = request.split ? `Split into groups (${groups.length})` : "As one command";
  const heading = el("h3", request.tests ?? parts);
  const cards = groups.map((group) => groupCard(group, request));
  openPanel(`Request ${request.id}`, null, el("pre", request.command), facts, heading, el("div.groups", ...cards));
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
    receipt && button("button.receipt", () => openReceipt(receipt, request), "Receipt ", el("code", receipt)),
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
  const back = () => openRequest(request);
  /** @type {(text: string, flags?: string) => HTMLElement} */
  const pointer = (text, flags = "") => el("p.note", text, " See ", el("code", `click show ${id}${flags}`));
  if (!receipt) {
    openPanel(`Receipt ${id}`, back, pointer("This page holds only the newest receipts that are still in the store."));
    return;
  }
  /** @type {[string, Child][]} */
  const inputs = receipt.inputs.map(([role, name, note]) => [role, el("span", name, " ", el("span.note", note))]);
  const output = [
    el("h3", "Output"),
    receipt.output_note && pointer(receipt.output_note),
    receipt.output ? el("pre.output", receipt.output) : !receipt.output_note && el("p.note", "It printed nothing."),
  ];
  /** @param {string[]} tests */
  const failures = (tests) => [
    tests.length + receipt.more_failed_tests > 0 && el("h3", "Failed tests"),
    tests.length > 0 && el("pre.output", tests.join("\n")),
    receipt.more_failed_tests > 0 && pointer(`${receipt.more_failed_tests.toLocaleString()} more are not listed.`),
  ];
  openPanel(
    `Receipt ${id}`,
    back,
    definitions("dl", receipt.facts),
    ...(receipt.failed_tests ? failures(receipt.failed_tests) : output),
    inputs.length + receipt.more_inputs > 0 && el("h3", "Inputs"),
    definitions("dl.inputs", inputs),
    receipt.more_inputs > 0 && pointer(`${receipt.more_inputs.toLocaleString()} more are not listed.`, " --inputs"),
  );
}

// The list

/** @param {Entry} request */
function requestRow(request) {
  const first = groupsOf(request).at(0);
  const mark = el(`span.mark.${request.passed ? "passed" : "failed"}`, request.passed ? "✓" : "✕");
  const share = request.share && el("span.note", ` · ${request.share}`);
  const cause = first?.detail ? el("code", first.detail) : el("span.note", details.reasons[first?.reason ?? ""]);
  const why = first && el("span.why", el("code", first.reason), cause, share);
  return button(
    "button.row",
    () => openRequest(request),
    Object.assign(mark, { role: "img", ariaLabel: request.outcome, title: request.outcome }),
    badge(request.decision),
    el("code", request.command),
    why ? Object.assign(why, { title: details.reasons[first.reason] }) : el("span"),
    el("span.note.agent", request.agent),
    el("span.number.took", request.took),
    el("time.note.number", CLOCK.format(request.time)),
  );
}

/** What each menu filters by. @type {Record<string, (request: Entry) => string[]>} */
const FACETS = {
  decision: (request) => [request.decision],
  result: (request) => [request.passed ? "passed" : "failed"],
  reason: (request) => groupsOf(request).map((group) => group.reason),
  agent: (request) => [request.agent],
};

function matchingRequests() {
  /** @type {(texts: (string | null)[], word: string) => boolean} */
  const has = (texts, word) => texts.some((text) => text?.toLowerCase().includes(word));
  let matching = details.requests;
  for (const [id, values] of Object.entries(FACETS)) {
    const wanted = control(id).value;
    if (wanted) matching = matching.filter((request) => values(request).includes(wanted));
  }
  for (const word of control("search").value.toLowerCase().match(/\S+/g) ?? []) {
    const inGroup = details.groups.map((group) => has([group.reason, group.detail, group.receipt, ...group.files], word));
    matching = matching.filter(
      ({ id, command, agent, groups }) => has([id, command, agent], word) || groups.some((at) => inGroup[at]),
    );
  }
  return matching;
}

function startList() {
  const list = byId("requests");
  let matching = details.requests;
  /** @param {number} rows */
  const extend = (rows) => {
    list.append(...matching.slice(list.children.length, list.children.length + rows).map(requestRow));
    const shown = `${list.children.length.toLocaleString()} of ${matching.length.toLocaleString()}`;
    byId("matches").textContent = matching.length ? `Showing ${shown}` : "No request matches.";
    byId("show-more").hidden = list.children.length === matching.length;
  };
  const refresh = () => {
    matching = matchingRequests();
    list.replaceChildren();
    extend(PAGE_ROWS);
  };
  for (const [id, values] of Object.entries(FACETS)) {
    byId(id).append(...distinct(details.requests.flatMap(values)).map((value) => new Option(value, value)));
  }
  byId("filters").oninput = refresh;
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("show-more").onclick = () => {
    const next = list.children.length;
    extend(100);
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
  refresh();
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
    const cell = button(`button.cell.${state}`, () => openRequest(columns[column]));
    const cells = rows.get(name) ?? [];
    cells[column] = Object.assign(cell, { title: `${CLOCK.format(columns[column].time)} · ${title}`, tabIndex: -1 });
    rows.set(name, cells);
  };
  columns.forEach((request, column) => {
    const groups = groupsOf(request);
    for (const group of command ? groups : groups.slice(0, 1)) {
      const names = !command ? [request.command] : group.files.length ? group.files : ["(whole command)"];
      const title = `${group.decision}${group.failed ? ", failed" : ""}: ${group.reason} ${group.detail}`;
      for (const name of names) place(name, column, group.failed ? "failed" : group.decision, title);
    }
  });
  const shown = [...rows].sort(([a], [b]) => a.localeCompare(b)).slice(0, GRID_ROWS);
  const table = el("table");
  table.style.setProperty("--columns", String(columns.length));
  for (const [name, cells] of shown) {
    const label = Object.assign(el("th", el("code", name)), { scope: "row", title: name });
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
  const suites = details.requests.filter((request) => request.split).map((request) => request.command);
  const menu = control("grid-of");
  menu.append(new Option("All commands", ""), ...distinct(suites).map((suite) => new Option(suite, suite)));
  menu.value = suites[0] ?? "";
  menu.onchange = () => drawGrid(menu.value);
  byId("grid").onkeydown = moveInGrid;
  drawGrid(menu.value);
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
panel.addEventListener("click", (event) => event.target === panel && panel.close());
if (document.getElementById("history")) {
  startList();
  startGrid();
}

// Tells where a resolver can have looked. Node.js's own reads `package.json` natively, and others do all natively.
"use strict";

const Module = require("node:module");
const path = require("node:path");

const { before, bindingOf, isNew, kindOf, lookOnce, namesIn, targetOf, tell, textOf, workingFolder } =
  require("./channel.cjs");

const { basename, dirname, isAbsolute, join, resolve } = path;
const { parse } = JSON;
const SCRIPT = /\.([cm]?[jt]s|node)$/;
const ENDINGS = [".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".json", ".node"];
const ENTRIES = ["main", "module", "browser", "jsnext:main", "jsnext"];
const RELATIVE = /^\.\.?([\\/]|$)/;
const INSTALLED = /[\\/]node_modules[\\/]/;
const PACKAGE = /[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/@]+[\\/]?$/;
/** Before Node.js 22 or so, no probe sees where `import` looks. */
const seesImports = bindingOf("natives")["internal/modules/esm/resolve"].includes(".internalModuleStat(");

/** @type {unknown} The folder whose `package.json` Node.js reads as it starts, and never again. */
let startScope;

/** @param {string} folder */
function* upFrom(folder) {
  for (let at = folder, last = ""; at !== last; last = at, at = dirname(at)) yield at;
}

/** @param {string} folder */
function hasPackage(folder) {
  return Boolean(kindOf(join(folder, "package.json")));
}

/**
 * Each `package.json` that can speak for a file in this folder. In an installed package, all up to its top.
 * @param {string} folder
 */
function tellOfScope(folder) {
  for (const at of upFrom(folder)) {
    const isInstalled = INSTALLED.test(at);
    if ((isInstalled && !isNew(`scope${at}`)) || basename(at) === "node_modules") break;
    if (at !== startScope) lookOnce("read", join(at, "package.json"));
    if (!isInstalled && hasPackage(at)) break;
  }
}

/**
 * The folder of the nearest `package.json`.
 * @param {string} folder
 */
function scopeOf(folder) {
  for (const at of upFrom(folder)) {
    if (basename(at) === "node_modules") break;
    if (hasPackage(at)) return at;
  }
  return undefined;
}

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function textsIn(value) {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);
}

/**
 * Those of a folder's `package.json`.
 * @param {string} folder
 */
function fieldsOf(folder) {
  try {
    return parse(textOf(join(folder, "package.json")) ?? "{}") ?? {};
  } catch {
    return {};
  }
}

/**
 * The files that a package's `main` and its like can stand for. A resolver passes over one that is missing.
 * @param {string} folder
 * @param {string[]} endings
 */
function tellOfEntries(folder, endings) {
  if (!isNew(`entries${folder}\0${endings}`)) return;
  const fields = fieldsOf(folder);
  for (const target of textsIn(ENTRIES.map((name) => fields[name]))) tellOfFiles(join(folder, target), endings);
}

/**
 * A package, and the files that it names, which a build may yet have to make.
 * @param {string} folder
 * @param {boolean} isThorough
 */
function tellOfPackage(folder, isThorough) {
  lookOnce("read", join(folder, "package.json"));
  if (!isThorough) return;
  tellOfEntries(folder, ENDINGS);
  const { exports, imports } = fieldsOf(folder);
  for (const target of textsIn([exports, imports])) {
    if (!target.includes("*")) lookOnce("kind", join(folder, target));
    else listBelow(dirname(join(folder, `${target.split("*")[0]}x`)));
  }
}

/**
 * A folder in `node_modules`, which may be a link to a package of the project's own.
 * @param {string} folder
 */
function tellOfDependency(folder) {
  tellOfPackage(folder, kindOf(folder, "lstat") !== "folder" && !INSTALLED.test(targetOf(folder)));
}

/** @param {string} folder */
function listBelow(folder) {
  if (!lookOnce("list", folder) || kindOf(folder, "lstat") !== "folder") return;
  const inner = namesIn(folder).filter((name) => name !== "node_modules" && !name.startsWith("."));
  for (const name of inner) if (kindOf(join(folder, name)) === "folder") listBelow(join(folder, name));
}

/**
 * The files that a path without its ending can stand for.
 * @param {string} base
 * @param {string[]} endings
 */
function tellOfFiles(base, endings) {
  lookOnce("kind", base);
  if (endings.length === 0) return;
  const stem = base.replace(/\.[cm]?jsx?$/, "");
  const stems = new Set([base, stem, ...(kindOf(base) === "folder" ? [join(base, "index")] : [])]);
  for (const one of stems) for (const ending of endings) lookOnce("kind", one + ending);
}

/**
 * @typedef {object} Search
 * @property {string} from The folder of the file that asks.
 * @property {string} request
 * @property {string} [found] Nothing if the search has failed.
 * @property {string[]} [endings]
 * @property {string[]} [modules] The folders of packages. A relative one is looked for in each folder above.
 * @property {string[]} [others] Further paths that the request can stand for.
 */

/** @param {Search} search */
function tellOfResolution({ from, request, found, endings = ENDINGS, modules = ["node_modules"], others = [] }) {
  // An installed package's files come and go together.
  const isSettled = Boolean(found && INSTALLED.test(found));
  const tellOf = (/** @type {string} */ base) => {
    const isAmongInstalled = isSettled && INSTALLED.test(base);
    if (isAmongInstalled && !isNew(`search${base}`)) return;
    tellOfFiles(base, isAmongInstalled ? [] : endings);
    const isFound = isAmongInstalled && (found === base || found === `${base}.js`);
    if (isFound || kindOf(base) !== "folder") return;
    tellOfPackage(base, !found);
    if (!isSettled) tellOfEntries(base, endings);
  };
  others.forEach(tellOf);
  if (RELATIVE.test(request) || isAbsolute(request)) {
    tellOf(resolve(from, request));
  } else {
    tellOfScope(from);
    const own = request.startsWith("#") && scopeOf(from);
    if (own) tellOfPackage(own, !found);
    const name = request.split("/", request.startsWith("@") ? 2 : 1).join("/");
    for (const folder of modules.flatMap((it) => (isAbsolute(it) ? it : [...upFrom(from)].map((at) => join(at, it))))) {
      lookOnce("kind", folder);
      const isTold = isSettled && folder.endsWith("node_modules") && !isNew(`search${folder}\0${request}`);
      if (!isTold && kindOf(folder)) for (const base of new Set([name, request])) tellOf(join(folder, base));
      if (found?.startsWith(folder) && found.startsWith(join(folder, name) + path.sep)) break;
    }
  }
  if (found && isAbsolute(found)) {
    tellOfFiles(found, isSettled ? [] : endings);
    tellOfScope(dirname(found));
  }
}

/**
 * Node.js is about to learn whether something is at this path.
 * @param {string | undefined} whole
 */
function tellOfSearch(whole) {
  if (!whole) return;
  if (!INSTALLED.test(whole)) return tell("kind", whole);
  lookOnce("kind", whole);
  if (PACKAGE.test(whole) && kindOf(whole)) tellOfDependency(whole);
}

/**
 * A file is being read that may be about to run.
 * @param {string} file
 */
function tellOfScript(file) {
  if (!SCRIPT.test(file)) return;
  tellOfScope(dirname(file));
  if (!seesImports && /\.[cm]?js$/.test(file)) tellOfImports(file);
}

/** @param {string} file */
function tellOfImports(file) {
  const text = textOf(file) ?? "";
  const isOwn = !INSTALLED.test(file);
  const pattern = /\b(?:from|import)\s*\(?\s*(["'`])([^"'`$\s]+)\1|\bimport\s*\(\s*[^\s)]/g;
  for (const [, , request] of text.includes("import") || isOwn ? text.matchAll(pattern) : []) {
    if (!request) {
      if (isOwn && lookOnce("kind", file)) listBelow(dirname(file));
    } else if (request.startsWith(".")) {
      const target = resolve(dirname(file), request);
      if (isOwn && !kindOf(target)) lookOnce("kind", target);
    } else if (!Module.isBuiltin(request) && /^[\w@#][\w@./-]*$/.test(request)) {
      tellOfImport(dirname(file), request);
    }
  }
}

/**
 * @param {string} from
 * @param {string} request
 */
function tellOfImport(from, request) {
  const name = request.split("/", request.startsWith("@") ? 2 : 1).join("/");
  const own = request.startsWith("#") && scopeOf(from);
  if (own) return tellOfPackage(own, true);
  for (const at of upFrom(from)) {
    const folder = join(at, "node_modules", name);
    if (basename(at) !== "node_modules" && !lookOnce("exists", folder)) return;
    if (kindOf(folder)) return tellOfDependency(folder);
  }
}

function install() {
  before(Module, "_findPath", ([request, folders]) => (/** @type {string | false} */ result) => {
    const search = { request, found: result || undefined, endings: Object.keys(Reflect.get(Module, "_extensions")) };
    if (RELATIVE.test(request)) for (const from of folders ?? []) tellOfResolution({ ...search, from: resolve(from) });
    else tellOfResolution({ ...search, from: folders?.[0] ?? workingFolder(), modules: folders ?? [] });
  });
  if (process.argv[1] && isAbsolute(process.argv[1])) tellOfScope(dirname(process.argv[1]));
  tellOfScope(workingFolder());
  startScope = scopeOf(workingFolder());
}

module.exports = { install, tellOfFiles, tellOfResolution, tellOfScope, tellOfScript, tellOfSearch, upFrom };

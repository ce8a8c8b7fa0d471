// Tells of the `tsconfig.json` files that native code can have read for a source.
"use strict";

const { dirname, isAbsolute, join, resolve } = require("node:path");

const { kindOf, lookOnce, tell, textOf } = require("./channel.cjs");
const { tellOfResolution, upFrom } = require("./modules.cjs");

const { parse } = JSON;

/** @typedef {{ folder: string, options: any }} Configuration */

/**
 * JSON with comments and final commas.
 * @param {string} text
 */
function parseLoosely(text) {
  const keepingStrings = (/** @type {string} */ from, /** @type {string} */ dropped) =>
    from.replace(new RegExp(String.raw`("(?:[^"\\]|\\.)*")|${dropped}`, "g"), "$1");
  const bare = keepingStrings(text, String.raw`//.*|/\*[^]*?\*/`).trim();
  return parse(keepingStrings(bare, String.raw`,(?=\s*[\]}])`) || "{}");
}

/**
 * @param {string} from
 * @param {string} name
 */
function filesNamed(from, name) {
  const isPath = name.startsWith(".") || isAbsolute(name);
  const bases = isPath ? [resolve(from, name)] : [...upFrom(from)].map((at) => join(at, "node_modules", name));
  const files = bases.flatMap((base) => [base, `${base}.json`, join(base, "tsconfig.json")]);
  if (!isPath) tellOfResolution({ from, request: name, endings: [".json"] });
  const present = files.filter((file) => (lookOnce("kind", file), kindOf(file) === "file"));
  if (!isPath && present.length === 0) tell("gap", `Click cannot find the tsconfig ${name}`);
  return present;
}

/**
 * The file, and all that it extends or refers to.
 * @param {string} file
 * @param {Set<string>} seen
 * @returns {Configuration[]}
 */
function chainOf(file, seen = new Set()) {
  if (seen.has(file)) return [];
  seen.add(file);
  lookOnce("read", file);
  const text = textOf(file);
  if (text === undefined) return [];
  const [folder, fields] = [dirname(file), parseLoosely(text)];
  const references = (fields.references ?? []).map((/** @type {any} */ it) => resolve(folder, it.path));
  const others = [fields.extends ?? [], references].flat().flatMap((name) => filesNamed(folder, name));
  return [{ folder, options: fields.compilerOptions ?? {} }, ...others.flatMap((other) => chainOf(other, seen))];
}

/**
 * @param {string} folder That of a source.
 * @param {string[]} named The files that an option names.
 */
function tellOfTsconfigs(folder, named = []) {
  const seen = new Set();
  const above = [...upFrom(folder)].flatMap((at) => [join(at, "tsconfig.json"), join(at, "jsconfig.json")]);
  return [...above, ...named].flatMap((file) => chainOf(file, seen));
}

/**
 * The paths that `baseUrl` and `paths` can make of a request.
 * @param {Configuration[]} chain
 * @param {string} request
 */
function aliasesOf(chain, request) {
  const inFolders = (/** @type {string} */ text, /** @type {string[]} */ folders) =>
    folders.map((folder) => resolve(folder, text.replace("${configDir}", ".")));
  const folders = chain.map(({ folder }) => folder);
  const bases = chain.flatMap(({ options }) => (options.baseUrl ? inFolders(options.baseUrl, folders) : []));
  const mapped = chain.flatMap(({ options }) =>
    Object.entries(options.paths ?? {}).flatMap(([pattern, targets]) => {
      const [start, end = ""] = pattern.split("*");
      const matches = pattern.includes("*") ? request.startsWith(start) && request.endsWith(end) : request === pattern;
      const middle = request.slice(start.length, request.length - end.length);
      return matches ? targets.map((/** @type {string} */ target) => target.replace("*", () => middle)) : [];
    }),
  );
  return [...inFolders(request, bases), ...mapped.flatMap((target) => inFolders(target, [...folders, ...bases]))];
}

module.exports = { aliasesOf, tellOfTsconfigs };

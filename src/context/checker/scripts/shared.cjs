// What the checkers have in common.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/**
 * @typedef {object} Changes
 * @property {string[]} edited since the last job, like `added` and `removed`
 * @property {string[]} added
 * @property {string[]} removed
 */

/**
 * @typedef {{file: string, before: string | null}} Edit
 * @typedef {{files: string[], edits: Edit[], isBaseline: boolean, changes: Changes}} Job
 * @typedef {{line: number, code: string, message: string}} Finding an error; lines start at 1
 * @typedef {Finding & {file: string}} Problem
 */

/**
 * @typedef {object} Checker
 * @property {(changes: Changes) => void} notice
 * @property {(file: string) => Promise<Finding[]>} check
 * @property {(before: Map<string, string>, file: string) => Promise<boolean>} reaches whether the edit
 *   of some files, given as they were, can have changed the errors of another
 */

/** @type {Map<string, string>} The texts that stand in for files while a baseline is taken. */
const overlay = new Map();
/** @param {string} file */
const exists = (file) => overlay.has(file) || fs.existsSync(file);
/** @param {string} file */
const read = (file) => overlay.get(file) ?? fs.readFileSync(file, "utf8");

/**
 * The folders that hold a file, from its own up to `top`, or up to the top of the disk.
 * @param {string} file
 * @param {string} [top]
 */
function foldersAbove(file, top) {
  const folders = [];
  for (let folder = file; folder !== top && folder !== path.dirname(folder); ) {
    folder = path.dirname(folder);
    folders.push(folder);
  }
  return folders;
}

/**
 * The files with one of these names that lie above a file, nearest first.
 * @param {string} file
 * @param {string[]} names
 * @param {string} [top]
 */
function findAbove(file, names, top) {
  const places = foldersAbove(file, top).flatMap((folder) => names.map((name) => path.join(folder, name)));
  return places.filter((place) => fs.existsSync(place));
}

/**
 * The project's own copy of a package, never a global one.
 * @param {string} file
 * @param {string} name
 * @returns {{folder: string, major: number} | undefined}
 */
function findPackage(file, name) {
  const [manifest] = findAbove(file, [`node_modules/${name}/package.json`]);
  if (!manifest) return undefined;
  const { version } = JSON.parse(fs.readFileSync(manifest, "utf8"));
  return { folder: fs.realpathSync(path.dirname(manifest)), major: parseInt(version, 10) };
}

/**
 * @template T
 * @param {Map<string, T>} map
 * @param {string} key
 * @param {() => T} make
 */
function kept(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

module.exports = { exists, findAbove, findPackage, kept, overlay, read };

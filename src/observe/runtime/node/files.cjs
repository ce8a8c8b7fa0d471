// Tells of the calls that take a path. Nearly all of them go through one binding.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { absolute, act, before, binding, change, kindOf, look, namesIn, safely, tell, wait } = require("./channel.cjs");
const { tellOfScript, tellOfSearch } = require("./modules.cjs");

const { O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDWR, O_TRUNC, O_WRONLY, COPYFILE_EXCL } = fs.constants;
const LETTERS = Object.entries({ c: O_CREAT, x: O_EXCL, t: O_TRUNC, d: O_DIRECTORY, n: O_NOFOLLOW });
const REPLACING = O_WRONLY | O_CREAT | O_TRUNC;

/**
 * @param {unknown} file
 * @param {number} flags
 */
function open(file, flags, permissions = 0o666) {
  const way = flags & O_RDWR ? "rw" : flags & O_WRONLY ? "w" : "r";
  const how = way + LETTERS.map(([letter, flag]) => (flags & flag ? letter : "")).join("");
  const whole = absolute(file);
  if (!whole) return;
  (/[wct]/.test(how) ? act : tell)("open", whole, how, permissions);
  if (how === "r") tellOfScript(whole);
}

/**
 * @param {string} verb
 * @param {unknown} source
 * @param {unknown} target
 */
function changeTwo(verb, source, target) {
  const [from, to] = [absolute(source), absolute(target)];
  if (from && to) act(verb, from, to);
  else if (from || to) change("open", from ?? to, "wct", 0);
}

/**
 * Calls `visit` on all below a path and on the path itself, as one native call will go through it.
 * @param {string | undefined} whole
 * @param {(inner: string, isFolder: boolean) => void} visit
 */
function walk(whole, visit) {
  if (!whole) return;
  const isFolder = kindOf(whole, "lstat") === "folder";
  if (isFolder) tell("list", whole);
  visit(whole, isFolder);
  for (const name of isFolder ? namesIn(whole) : []) walk(path.join(whole, name), visit);
}

/** @param {string | undefined} whole */
function makeFolders(whole) {
  const missing = [];
  for (let at = whole; at && at !== path.dirname(at); at = path.dirname(at)) {
    if (kindOf(at, "lstat")) {
      tell("kind", at);
      break;
    }
    missing.unshift(at);
  }
  for (const folder of missing) act("made", folder);
}

/**
 * @param {unknown} source
 * @param {unknown} target
 */
function copyTree(source, target) {
  const [from, to] = [absolute(source), absolute(target)];
  walk(from, (inner, isFolder) => {
    const copy = from && to && to + inner.slice(from.length);
    if (!isFolder) for (const verb of ["readlink", "read"]) tell(verb, inner);
    if (copy && !kindOf(copy, "lstat")) tell("made", copy);
    else if (copy && !isFolder) tell("open", copy, "rwc", 0);
  });
  if (to) act("kind", to);
}

/**
 * The name is known only afterwards.
 * @param {any[]} args
 */
function makeTemporary([prefix, , request]) {
  const made = (/** @type {unknown} */ name) => safely(() => change("made-random", name));
  look("kind", path.dirname(`${prefix}X`));
  wait();
  if (typeof request?.oncomplete !== "function") {
    return (/** @type {any} */ result) => (result instanceof Promise ? result.then(made, () => {}) : made(result));
  }
  before(request, "oncomplete", ([, name]) => void made(name));
  return undefined;
}

/** @type {Record<string, (args: any[]) => unknown>} */
const CALLS = {
  access: ([file, mode]) => look(mode ? "access" : "exists", file),
  existsSync: ([file]) => look("exists", file),
  stat: ([file]) => look("stat", file),
  lstat: ([file]) => look("lstat", file),
  statfs: ([file]) => look("kind", file),
  realpath: ([file]) => look("kind", file),
  readlink: ([file]) => look("readlink", file),
  readdir: ([file]) => look("list", file),
  internalModuleStat: (args) => tellOfSearch(absolute(args.find((arg) => typeof arg === "string"))),
  internalModuleReadJSON: ([file]) => look("read", file),
  getFormatOfExtensionlessFile: ([file]) => look("read", file),
  // Its package has been told of by then.
  legacyMainResolve: () => {},
  open: ([file, flags, mode]) => open(file, flags, mode),
  openFileHandle: ([file, flags, mode]) => open(file, flags, mode),
  readFileUtf8: ([file, flags]) => open(file, flags),
  writeFileUtf8: ([file, , flags, mode]) => open(file, flags, mode),
  mkdir: ([file, mode, isRecursive]) => (isRecursive ? makeFolders(absolute(file)) : change("make", file, mode)),
  mkdtemp: makeTemporary,
  symlink: ([, file]) => change("make", file, 0o777),
  rename: ([source, target]) => changeTwo("rename", source, target),
  link: ([source, target]) => changeTwo("link", source, target),
  copyFile([source, target, mode]) {
    look("read", source);
    open(target, mode & COPYFILE_EXCL ? REPLACING | O_EXCL : REPLACING);
  },
  rmSync([file]) {
    walk(absolute(file), (inner) => tell("remove", inner));
    change("remove", file);
  },
  cpSyncCheckPaths([source, target]) {
    for (const file of [source, target]) for (const verb of ["readlink", "kind"]) look(verb, file);
    const whole = absolute(target);
    makeFolders(whole && path.dirname(whole));
  },
  cpSyncOverrideFile: ([source, target]) => CALLS.copyFile([source, target, 0]),
  cpSyncCopyDir: ([source, target]) => copyTree(source, target),
};
for (const [verb, names] of Object.entries({
  remove: ["unlink", "rmdir"],
  alter: ["chmod", "chown", "lchown"],
  retime: ["utimes", "lutimes"],
})) {
  for (const name of names) CALLS[name] = ([file]) => change(verb, file);
}
/** Classes, and the busiest calls that take a descriptor. */
const PATHLESS = /^([A-Z].*|close|read|readBuffers|write(Buffers?|String)|fstat)$/;

/** @param {unknown} given */
function plain(given) {
  return /** @type {any} */ (given)?.protocol === "file:" ? fileURLToPath(/** @type {URL} */ (given)) : given;
}

function install() {
  for (const name of Object.keys(binding).filter((name) => !PATHLESS.test(name))) {
    const unknown = (/** @type {unknown[]} */ [first]) =>
      typeof first === "number" || tell("gap", `Node.js has a call that Click does not know, ${name}`);
    before(binding, name, CALLS[name] ?? unknown);
  }
  const openFolder = (/** @type {any[]} */ [folder, options]) =>
    options?.recursive ? walk(absolute(plain(folder)), () => {}) : look("list", plain(folder));
  before(fs, "opendirSync", openFolder);
  for (const owner of [fs, fs.promises]) {
    before(owner, "opendir", openFolder);
    for (const name of ["watch", "watchFile"]) before(owner, name, ([file]) => look("kind", plain(file)));
  }
  before(fs, "openAsBlob", ([file]) => look("read", plain(file)));
  before(process, "loadEnvFile", ([file]) => look("read", plain(file) ?? ".env"));
  before(process, "chdir", ([folder]) => look("access", folder));
}

module.exports = { install };

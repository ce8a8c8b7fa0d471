// Appends records to Click's log, and waits for Click to have handled them. `log.rs` has the format.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { threadId } = require("node:worker_threads");

/**
 * One of the objects through which Node.js's own modules reach the system.
 * @param {string} name
 * @returns {any}
 */
function bindingOf(name) {
  const own = Object.getOwnPropertyDescriptor(process, "noDeprecation");
  try {
    Object.defineProperty(process, "noDeprecation", { value: true, configurable: true });
    return Reflect.get(process, "binding")(name);
  } finally {
    if (own) Object.defineProperty(process, "noDeprecation", own);
    else Reflect.deleteProperty(process, "noDeprecation");
  }
}

const IS_WINDOWS = process.platform === "win32";
const FOLDER = path.dirname(__dirname);
const [HEARD, BELL] = [path.join(FOLDER, "heard"), path.join(FOLDER, "bell")];
/** Nothing in Click's own folders is an input. */
const OWN = ".click-run-";
const PATIENCE_MILLISECONDS = 120_000;
/** Its place among the numbers of a file's status. */
const SIZE = 8;

// These are taken before a test can mock them, and before the probe stands in for them.
const binding = bindingOf("fs");
const real = { ...binding };
const { O_APPEND, O_NONBLOCK, O_RDWR, O_WRONLY } = fs.constants;
const { cwd, pid } = process;
const { apply } = Reflect;
const { byteLength, from: bytesOf } = Buffer;
const { isAbsolute, resolve } = path;
const { wait: sleep } = Atomics;
const neverChanged = new Int32Array(new SharedArrayBuffer(4));

// Older versions report the errors of these calls in another way.
if (!real.writeFileUtf8) throw new Error("this Node.js is too old");
const log = fs.openSync(path.join(FOLDER, "log"), O_WRONLY | O_APPEND);
let isOpen = true;
let tokens = Date.now();
/** Click is to look at the disk and the processes just as the present test ends. */
let mustSettle = false;
let toldFolder = "";
/** What has been told since the last marker or change, and need not be told again. */
const recent = new Set();

function giveUp() {
  isOpen = false;
  try {
    // A process that has become another user can only write to what it has open.
    real.writeString.call(binding, log, "lost\0\n", null, "utf8", undefined, {});
  } catch {
    // The other way remains.
  }
  try {
    real.unlink.call(binding, HEARD);
  } catch {
    // It is gone already.
  }
}

/** @param {(string | number)[]} fields */
function tell(...fields) {
  // The call itself fails on a name with a NUL.
  if (!isOpen || fields.some((field) => `${field}`.includes("\0"))) return;
  const record = `${[pid, threadId, ...fields].join("\0 ")}\0\n`;
  try {
    if (real.writeString.call(binding, log, record, null, "utf8", undefined, {}) !== byteLength(record)) giveUp();
  } catch (error) {
    if (error instanceof RangeError) throw error;
    giveUp();
  }
}

/**
 * @param {() => boolean} isDone
 * @param {number} milliseconds
 */
function poll(isDone, milliseconds) {
  for (let waited = 0; waited < milliseconds;) {
    if (isDone()) return true;
    const pause = Math.min(Math.max(waited / 8, 0.02), 2);
    sleep(neverChanged, 0, 0, pause);
    waited += pause;
  }
  return false;
}

/** A ring that fails costs only time. */
function ring() {
  try {
    // As a reader too, so that a ring raises no signal once Click has gone.
    const bell = real.open.call(binding, BELL, O_RDWR | O_NONBLOCK, 0);
    real.writeString.call(binding, bell, "!", null, "utf8", undefined, {});
    real.close.call(binding, bell);
  } catch {
    // There is no bell, or no descriptor left for it.
  }
}

/** Returns whether Click has handled all that was told. */
function wait() {
  tell("wait");
  try {
    const told = real.fstat.call(binding, log, false, undefined, true)[SIZE];
    ring();
    const isHeard = () => real.stat.call(binding, HEARD, false, undefined, true)[SIZE] >= told;
    if (isOpen && poll(isHeard, PATIENCE_MILLISECONDS)) return true;
  } catch {
    // Click has stopped listening.
  }
  giveUp();
  return false;
}

/**
 * Tells of something that must not happen before Click has looked.
 * @param {(string | number)[]} fields
 */
function act(...fields) {
  mustSettle = true;
  recent.clear();
  tell(...fields);
  return wait();
}

function workingFolder() {
  try {
    return apply(cwd, process, []);
  } catch {
    return "";
  }
}

/**
 * Nothing for a descriptor, for what is no path, and for Click's own files.
 * @param {unknown} given
 * @returns {string | undefined}
 */
function absolute(given) {
  const text = ArrayBuffer.isView(given) ? apply(bytesOf, Buffer, [given]).toString() : given;
  if (typeof text !== "string" || !text) return undefined;
  if (text !== given && text.includes("\uFFFD")) return void tell("gap", "it used a path that is not UTF-8");
  if (IS_WINDOWS && /^\\\\[.?]\\pipe\\/i.test(text)) return void tell("connect-name", 0, text.slice(4).toLowerCase());
  const whole = IS_WINDOWS ? resolve(workingFolder(), text) : isAbsolute(text) ? text : `${workingFolder()}/${text}`;
  return whole.includes(OWN) || whole.startsWith("\\\\.\\") ? undefined : whole;
}

/**
 * @param {string} verb
 * @param {unknown} given
 * @param {(string | number)[]} more
 */
function look(verb, given, ...more) {
  const whole = absolute(given);
  if (whole) tell(verb, whole, ...more);
}

/**
 * Whether this is the first time since the last marker or change.
 * @param {string} key
 */
function isNew(key) {
  return recent.size !== recent.add(key).size;
}

/**
 * For what Node.js or a resolver looks at again and again.
 * @param {string} verb
 * @param {string} whole
 */
function lookOnce(verb, whole) {
  const isFirst = isNew(verb + whole);
  if (isFirst) look(verb, whole);
  return isFirst;
}

/**
 * @param {string} verb
 * @param {unknown} given
 * @param {(string | number)[]} more
 */
function change(verb, given, ...more) {
  const whole = absolute(given);
  if (whole) act(verb, whole, ...more);
}

/**
 * The probe's own looks at the disk, which it does not tell of.
 * @param {string} whole
 * @param {"stat" | "lstat"} call
 */
function kindOf(whole, call = "stat") {
  try {
    const mode = real[call].call(binding, path.toNamespacedPath(whole), false, undefined, false)?.[1];
    return mode === undefined ? undefined : (mode & fs.constants.S_IFMT) === fs.constants.S_IFDIR ? "folder" : "file";
  } catch {
    return undefined;
  }
}

/**
 * @param {string} whole
 * @returns {string | undefined}
 */
function textOf(whole) {
  return kindOf(whole) === "file" ? real.readFileUtf8.call(binding, path.toNamespacedPath(whole), 0) : undefined;
}

/**
 * @param {string} whole Something is there.
 * @returns {string}
 */
function targetOf(whole) {
  return real.realpath.call(binding, path.toNamespacedPath(whole), "utf8");
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function namesIn(folder) {
  return real.readdir.call(binding, path.toNamespacedPath(folder), "utf8", false);
}

function newToken() {
  return `${pid}-${threadId}-${++tokens}`;
}

/** @param {string} token */
function replyTo(token) {
  return path.join(FOLDER, `reply-${token}`);
}

/** @param {string} text */
function ask(text) {
  const token = newToken();
  tell("ask", token, text);
  while (wait() && kindOf(replyTo(token))) {
    if (poll(() => Boolean(kindOf(`${replyTo(token)}.answered`)), 1000)) return true;
  }
  return false;
}

/**
 * Passes on a helper's marker.
 * @param {string} text
 */
function mark(text) {
  recent.clear();
  if (/^(scratch|ask)\n/.test(text) && workingFolder() !== toldFolder) tell("folder", (toldFolder = workingFolder()));
  if (text.startsWith("ask\n")) return ask(text);
  const settles = mustSettle && /^(segment|work)\n/.test(text);
  if (settles) tell("settle");
  tell("mark", text);
  mustSettle &&= !settles;
  return settles ? wait() : isOpen;
}

/**
 * An error of the probe's own costs the observation, and does not reach the run.
 * @template T
 * @param {() => T} note
 */
function safely(note) {
  try {
    return note();
  } catch (error) {
    tell("gap", `Click's probe failed with ${error}`);
    return undefined;
  }
}

/**
 * Has `note` see the arguments of each call first. It may change them, and may return a function that gets the
 * result, or nothing after an error.
 * @param {any} owner
 * @param {string} name
 * @param {(args: any[], self: any) => unknown} note
 */
function before(owner, name, note) {
  if (typeof owner[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(call, self, args) {
      const after = safely(() => note(args, self));
      if (typeof after !== "function") return apply(call, self, args);
      /** @type {unknown} */
      let result;
      try {
        return (result = apply(call, self, args));
      } finally {
        safely(() => after(result));
      }
    },
  });
}

module.exports = {
  IS_WINDOWS,
  absolute,
  act,
  before,
  binding,
  bindingOf,
  change,
  giveUp,
  isNew,
  kindOf,
  look,
  lookOnce,
  mark,
  namesIn,
  newToken,
  replyTo,
  safely,
  targetOf,
  tell,
  textOf,
  wait,
  workingFolder,
};

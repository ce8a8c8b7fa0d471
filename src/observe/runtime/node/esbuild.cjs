// Listens in on esbuild's service. It reads no file to transform a text, and names those that it bundles.
"use strict";

const { before, tell } = require("./channel.cjs");
const { FOR_CONFIGURATION, tellOfBundled } = require("./native.cjs");

// A request's first member: a key, the tag of a string, its length and its text.
// eslint-disable-next-line no-control-regex
const COMMAND = /^[^]{17}command\x03[^]{4}([a-z-]+)/;
const WITHOUT_FILES = /^(transform|format-msgs|analyze-metafile)/;

/** @param {{ file: string, args: string[] }} options */
function isService({ file, args }) {
  return /[\\/]esbuild(\.exe)?$/.test(file) && args[1]?.startsWith("--service=") && args[2] === "--ping";
}

/** @param {any} child */
function followService(child) {
  let [builds, heard] = [0, ""];
  const noteUnfinished = () => tell("gap", "esbuild did not say which files it read");
  before(child.stdin, "write", ([bytes]) => {
    const text = Buffer.from(bytes.buffer, bytes.byteOffset, Math.min(bytes.length, 1 << 16)).toString("latin1");
    const command = COMMAND.exec(text)?.[1];
    if (!command || WITHOUT_FILES.test(command)) return;
    if (!command.startsWith("build") || !text.includes(FOR_CONFIGURATION)) {
      tell("gap", "esbuild read the files of a bundle");
    } else if (builds++ === 0) {
      process.on("exit", noteUnfinished);
    }
  });
  before(child.stdout, "emit", ([event, bytes]) => {
    if (event !== "data" || builds === 0) return;
    heard += bytes.toString("latin1");
    for (let found; builds > 0 && (found = /\{\n {2}"inputs": (\{\n[^]*?\n {2}\}),\n {2}"outputs"/.exec(heard));) {
      tellOfBundled(Object.keys(JSON.parse(Buffer.from(found[1], "latin1").toString())));
      heard = heard.slice(found.index + found[0].length);
      if (--builds === 0) process.off("exit", noteUnfinished);
    }
  });
}

module.exports = { followService, isService };

// A module's text, the same in Vite's graph and in a worker.
"use strict";

/**
 * Vitest also blanks a first line that starts with `#!`.
 * @param {string} code
 */
function withoutSourceMap(code) {
  let text = code.trimEnd();
  for (let at; text.startsWith("\n//# ", (at = text.lastIndexOf("\n")));) text = text.slice(0, at).trimEnd();
  return text.startsWith("#!") ? text.replace(/^.*/, (line) => " ".repeat(line.length)) : text;
}

module.exports = { withoutSourceMap };

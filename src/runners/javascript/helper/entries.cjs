// Which functions a test file enters, and which it reads as text.
"use strict";

const { fileURLToPath } = require("node:url");

const { withSlashes } = require("./engine.cjs");

/** @param {string} url What V8 calls a script. */
function fileOf(url) {
  return url.startsWith("file:///") && !url.includes("%2F") ? fileURLToPath(url) : url;
}

class Entries {
  /** @type {import("node:inspector").Session | undefined} */
  #session;
  /** @type {Set<string>} */
  texts = new Set();

  /** To be called before the first of the project's modules is compiled. */
  start() {
    if (this.#session || !process.features.inspector) return;
    this.#session = new (require("node:inspector").Session)();
    this.#session.connect();
    this.#session.post("Profiler.enable");
    // Counting calls or blocks would slow hot loops down.
    this.#session.post("Profiler.startPreciseCoverage", { callCount: false, detailed: false });
  }

  /**
   * `toString` shows a function without entering it.
   * @param {Function} prototype That of the functions in the test's realm.
   */
  watchTexts(prototype) {
    const { texts } = this;
    const { apply } = Reflect;
    /** @type {any} */
    const watched = new Proxy(prototype.toString, {
      apply(toString, self) {
        const text = apply(toString, self === watched ? toString : self, []);
        if (!text.endsWith("[native code] }")) texts.add(text);
        return text;
      },
    });
    prototype.toString = watched;
  }

  /**
   * By script, where each function ends that has been entered since the last call. The script's own code is
   * among them, unless someone else has taken V8's coverage meanwhile.
   * @param {(script: string) => boolean} isWanted
   */
  take(isWanted) {
    /** @type {Map<string, number[]>} */
    const ends = new Map();
    this.#session?.post("Profiler.takePreciseCoverage", (error, taken) => {
      for (const { url, functions } of error ? [] : taken.result) {
        const file = fileOf(url);
        const script = isWanted(file) ? file : withSlashes(file);
        if (!isWanted(script)) continue;
        const entered = functions.filter(({ ranges }) => ranges[0].count > 0).map(({ ranges }) => ranges[0].endOffset);
        ends.set(script, [...(ends.get(script) ?? []), ...entered]);
      }
    });
    return ends;
  }

  stop() {
    this.#session?.post("Profiler.stopPreciseCoverage");
    this.#session?.disconnect();
    this.#session = undefined;
  }
}

module.exports = { Entries, fileOf };

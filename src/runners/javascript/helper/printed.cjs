// What a process prints, for one whose whole run is a single result.
"use strict";

const fs = require("node:fs");

/** More is not worth keeping. */
const LONGEST = 8 << 20;

/** @typedef {{ stdout: string, stderr: string }} Printed Each character is a byte. */

/**
 * @param {NodeJS.WriteStream} stream
 * @returns {() => string} All that has been written to it since.
 */
function listenTo(stream) {
  /** @type {Buffer[]} */
  const chunks = [];
  stream.write = new Proxy(stream.write, {
    apply(write, self, args) {
      const result = Reflect.apply(write, self, args);
      chunks.push(
        typeof args[1] === "string" ? Buffer.from(args[0], /** @type {any} */ (args[1])) : Buffer.from(args[0]),
      );
      return result;
    },
  });
  return () => Buffer.concat(chunks).toString("latin1");
}

/** @returns {() => Printed} */
function listen() {
  const [stdout, stderr] = [process.stdout, process.stderr].map(listenTo);
  return () => ({ stdout: stdout(), stderr: stderr() });
}

/** @param {Printed} printed */
function whyNotKept({ stdout, stderr }) {
  return stdout.length + stderr.length > LONGEST ? "its report is too long" : undefined;
}

/**
 * @param {number} descriptor
 * @param {Buffer} bytes
 */
function writeAll(descriptor, bytes) {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(descriptor, bytes, done);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") throw error;
    }
  }
}

/** @param {Printed} printed */
function printAgain({ stdout, stderr }) {
  writeAll(1, Buffer.from(stdout, "latin1"));
  writeAll(2, Buffer.from(stderr, "latin1"));
}

module.exports = { listen, printAgain, whyNotKept };

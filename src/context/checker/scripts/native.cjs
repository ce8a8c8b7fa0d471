// Type errors from TypeScript 7, a native program, through the Language Server Protocol.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** @import { Checker } from "./shared.cjs" */

const ERROR = 1;
const CHANGE_TYPES = /** @type {const} */ ([
  ["added", 1],
  ["edited", 2],
  ["removed", 3],
]);

// By default the server reports some of tsc's errors as warnings, and downloads typings.
const PREFERENCES = { reportStyleChecksAsWarnings: false, disableAutomaticTypeAcquisition: true };

/** @param {string} file */
const uriOf = (file) => pathToFileURL(file).href;

class Server {
  /** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
  waiting = new Map();
  lastId = 0;
  received = Buffer.alloc(0);

  /** @param {string} folder of the `typescript` package */
  constructor(folder) {
    const args = [path.join(folder, "bin", "tsc"), "--lsp", "--stdio"];
    this.child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
    this.child.stdout.on("data", (chunk) => this.receive(chunk));
    // The worker starts a fresh helper when this one has gone.
    this.child.on("exit", () => process.exit(1));
  }

  /** @param {object} message */
  send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  request(method, params) {
    const id = ++this.lastId;
    this.send({ id, method, params });
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  /** @param {Buffer} chunk */
  receive(chunk) {
    this.received = Buffer.concat([this.received, chunk]);
    for (let gap; (gap = this.received.indexOf("\r\n\r\n")) >= 0; ) {
      const end = gap + 4 + Number(/content-length: *(\d+)/i.exec(this.received.toString("ascii", 0, gap))?.[1]);
      if (!(end <= this.received.length)) return;
      this.dispatch(JSON.parse(this.received.toString("utf8", gap + 4, end)));
      this.received = this.received.subarray(end);
    }
  }

  /** @param {{id?: number, method?: string, params?: any, result?: unknown, error?: {message: string}}} message */
  dispatch({ id, method, params, result, error }) {
    if (id === undefined) return;
    if (method) {
      this.send({ id, result: method === "workspace/configuration" ? params.items.map(() => PREFERENCES) : null });
      return;
    }
    const caller = this.waiting.get(id);
    this.waiting.delete(id);
    if (error) caller?.reject(new Error(error.message));
    else caller?.resolve(result);
  }
}

/**
 * @param {string} folder of the `typescript` package
 * @param {string} root
 * @returns {Checker}
 */
function create(folder, root) {
  const server = new Server(folder);
  const capabilities = {
    workspace: { configuration: true, didChangeWatchedFiles: { dynamicRegistration: true } },
    textDocument: { diagnostic: {} },
  };
  const ready = server
    .request("initialize", { processId: null, rootUri: uriOf(root), capabilities })
    .then(() => server.send({ method: "initialized", params: {} }));
  /** @type {Map<string, string>} The text of each open file. The server drops a project with none. */
  const open = new Map();
  let version = 0;

  /** @param {string} file */
  function synchronise(file) {
    const textDocument = { uri: uriOf(file), version: ++version };
    const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    if (text === open.get(file)) return;
    if (text === undefined) {
      server.send({ method: "textDocument/didClose", params: { textDocument: { uri: textDocument.uri } } });
      open.delete(file);
      return;
    }
    if (open.has(file)) {
      server.send({ method: "textDocument/didChange", params: { textDocument, contentChanges: [{ text }] } });
    } else {
      const languageId = (/\.[cm]?tsx?$/.test(file) ? "typescript" : "javascript") + (/x$/.test(file) ? "react" : "");
      server.send({ method: "textDocument/didOpen", params: { textDocument: { ...textDocument, languageId, text } } });
    }
    open.set(file, text);
  }

  return {
    notice(changed) {
      for (const file of open.keys()) synchronise(file);
      const changes = CHANGE_TYPES.flatMap(([kind, type]) => changed[kind].map((file) => ({ uri: uriOf(file), type })));
      if (changes.length > 0) server.send({ method: "workspace/didChangeWatchedFiles", params: { changes } });
    },
    async check(file) {
      await ready;
      synchronise(file);
      const params = { textDocument: { uri: uriOf(file) } };
      // A file outside every project would be checked under options that the user never chose.
      const project = await server.request("custom/projectInfo", params).catch(() => undefined);
      if (project && !project.configFilePath) return [];
      /** @type {{items: {severity: number, code: number, message: string, range: {start: {line: number}}}[]}} */
      const { items } = await server.request("textDocument/diagnostic", params);
      return items
        .filter(({ severity }) => severity === ERROR)
        .map(({ range, code, message }) => ({ line: range.start.line + 1, code: `TS${code}`, message }));
    },
  };
}

module.exports = { create };

// Type errors from TypeScript 7 and from Pyright, through the Language Server Protocol.
"use strict";

const { spawn } = require("node:child_process");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { exists, overlay, read } = require("./shared.cjs");

/** @import { Checker } from "./shared.cjs" */

const ERROR = 1;
const CHANGE_TYPES = /** @type {const} */ ([
  ["added", 1],
  ["edited", 2],
  ["removed", 3],
]);

/**
 * @typedef {object} Language
 * @property {string[]} command
 * @property {(section: string | undefined) => object} settings
 * @property {(file: string) => string} languageOf
 * @property {string} codePrefix
 * @property {(server: Server, params: object) => Promise<boolean>} covers whether the project checks a file
 */

/** @param {string} file */
const uriOf = (file) => pathToFileURL(file).href;

class Server {
  /** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
  waiting = new Map();
  lastId = 0;
  received = Buffer.alloc(0);

  /** @param {Language} language */
  constructor({ command: [program, ...args], settings }) {
    this.settings = settings;
    this.child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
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
      /** @type {{section?: string}[] | undefined} */
      const items = method === "workspace/configuration" ? params.items : undefined;
      this.send({ id, result: items?.map(({ section }) => this.settings(section)) ?? null });
      return;
    }
    const caller = this.waiting.get(id);
    this.waiting.delete(id);
    if (error) caller?.reject(new Error(error.message));
    else caller?.resolve(result);
  }
}

/**
 * @param {Language} language
 * @param {string} root
 * @returns {Checker}
 */
function create(language, root) {
  const server = new Server(language);
  const capabilities = {
    workspace: { configuration: true, didChangeWatchedFiles: { dynamicRegistration: true } },
    textDocument: { diagnostic: { dynamicRegistration: true } },
  };
  const workspaceFolders = [{ uri: uriOf(root), name: "project" }];
  const ready = server
    .request("initialize", { processId: null, rootUri: uriOf(root), workspaceFolders, capabilities })
    .then(() => server.send({ method: "initialized", params: {} }));
  /** @type {Map<string, string>} The text of each open file. The server drops a project with none. */
  const open = new Map();
  let version = 0;

  /** @param {string} file */
  function synchronise(file) {
    const textDocument = { uri: uriOf(file), version: ++version };
    const text = exists(file) ? read(file) : undefined;
    if (text === open.get(file)) return;
    if (text === undefined) {
      server.send({ method: "textDocument/didClose", params: { textDocument: { uri: textDocument.uri } } });
      open.delete(file);
      return;
    }
    if (open.has(file)) {
      server.send({ method: "textDocument/didChange", params: { textDocument, contentChanges: [{ text }] } });
    } else {
      const languageId = language.languageOf(file);
      server.send({ method: "textDocument/didOpen", params: { textDocument: { ...textDocument, languageId, text } } });
    }
    open.set(file, text);
  }

  return {
    notice(changed) {
      if (version === 0) return;
      for (const file of open.keys()) synchronise(file);
      const changes = CHANGE_TYPES.flatMap(([kind, type]) => changed[kind].map((file) => ({ uri: uriOf(file), type })));
      if (changes.length > 0) server.send({ method: "workspace/didChangeWatchedFiles", params: { changes } });
    },
    reaches: async () => true,
    async check(file) {
      await ready;
      for (const needed of [...overlay.keys(), file]) synchronise(needed);
      const params = { textDocument: { uri: uriOf(file) } };
      if (!(await language.covers(server, params))) return [];
      /** @type {{items: {severity: number, code?: number | string, message: string, range: {start: {line: number}}}[]}} */
      const { items } = await server.request("textDocument/diagnostic", params);
      return items
        .filter(({ severity }) => severity === ERROR)
        .map(({ range, code, message }) => ({
          line: range.start.line + 1,
          code: `${language.codePrefix}${code ?? "syntax"}`,
          message,
        }));
    },
  };
}

/**
 * @param {string} folder of the `typescript` package
 * @param {string} root
 */
function typescript(folder, root) {
  /** @type {Language} */
  const language = {
    command: [process.execPath, path.join(folder, "bin", "tsc"), "--lsp", "--stdio"],
    // By default the server reports some of tsc's errors as warnings, and downloads typings.
    settings: () => ({ reportStyleChecksAsWarnings: false, disableAutomaticTypeAcquisition: true }),
    languageOf: (file) => (/\.[cm]?tsx?$/.test(file) ? "typescript" : "javascript") + (/x$/.test(file) ? "react" : ""),
    codePrefix: "TS",
    // A file outside every project would be checked under options that the user never chose.
    async covers(server, params) {
      const project = await server.request("custom/projectInfo", params).catch(() => undefined);
      return !project || Boolean(project.configFilePath);
    },
  };
  return create(language, root);
}

/**
 * @param {string} program
 * @param {string} folder of the project
 * @param {string | undefined} pythonPath
 */
function pyright(program, folder, pythonPath) {
  /** @type {Language} */
  const language = {
    command: [program, "--stdio"],
    settings: (section) => (section === "python" ? { pythonPath } : {}),
    languageOf: () => "python",
    codePrefix: "",
    covers: async () => true,
  };
  return create(language, folder);
}

module.exports = { pyright, typescript };

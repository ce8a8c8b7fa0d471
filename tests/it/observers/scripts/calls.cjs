// Reaches a file of its own in each way that the probe must follow.
"use strict";

const { execFile, execSync, fork } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { promisify } = require("node:util");
const { Worker } = require("node:worker_threads");

async function looks() {
  fs.readFileSync("in/plain.txt");
  fs.readFileSync("in/link", "utf8");
  fs.statSync(Buffer.from("in/stat.txt"));
  fs.existsSync("in/missing");
  await promisify(fs.access)("in/access.txt", fs.constants.R_OK);
  await fs.promises.readFile(pathToFileURL("in/promised.txt"));
  await fs.promises.realpath("in/real.txt");
  await once(fs.createReadStream("in/streamed.txt").resume(), "close");
  await (await fs.openAsBlob("in/blob.txt")).text();
  fs.readdirSync("in/listed", { recursive: true }); // in/listed/inner/a.txt
  for await (const entry of await fs.promises.opendir("in/opened")) void entry; // in/opened/a.txt
  process.loadEnvFile("in/loaded.txt"); // in/env.txt
}

async function modules() {
  require("./in/module"); // in/module/main.cjs
  await import("./in/imported.mjs");
  await import("dep");
  for (const absent of ["./in/absent.mjs", "absent-package"]) await import(absent).catch(() => {});
  for (const absent of ["./in/unwritten", "uninstalled"]) await (async () => require(absent))().catch(() => {});
}

async function changes() {
  fs.mkdirSync("build");
  fs.mkdirSync("build/a/b", { recursive: true });
  fs.copyFileSync("in/copied.txt", "build/copy");
  fs.cpSync("in/tree", "build/tree", { recursive: true }); // in/tree/inner/a.txt
  await fs.promises.cp("in/other", "build/other", { recursive: true }); // in/other/a.txt
  await fs.promises.rename("build/copy", "build/moved");
  fs.symlinkSync("moved", "build/link");
  fs.rmSync("build/a", { recursive: true });
  for (const folder of [fs.mkdtempSync("build/"), await fs.promises.mkdtemp("build/")]) {
    fs.writeFileSync(`${folder}/gone`, "");
    await fs.promises.rm(folder, { recursive: true });
  }
}

async function children() {
  const reading = (/** @type {string} */ file) => `require("fs").readFileSync(${JSON.stringify(file)})`;
  await promisify(execFile)(process.execPath, ["-e", reading("in/child.txt")], { env: {} });
  execSync(`python -c 'open("in/python.txt")' && node in/globbed/*.cjs`); // in/globbed/a.cjs
  await once(fork("in/forked.cjs", { execArgv: [] }), "exit");
  const ways = { "in/thread.txt": {}, "in/flags.txt": { execArgv: [] }, "in/variables.txt": { env: {} } };
  for (const [file, options] of Object.entries(ways)) {
    await once(new Worker(reading(file), { eval: true, ...options }), "exit");
  }
}

looks().then(modules).then(changes).then(children);

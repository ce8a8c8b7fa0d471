// Tells of native code. Click judges a module by its import table, unless each of its functions is followed here.
"use strict";

const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { before, look, lookOnce, safely, tell, workingFolder } = require("./channel.cjs");
const { tellOfFiles, tellOfResolution, tellOfScope, upFrom } = require("./modules.cjs");
const { aliasesOf, tellOfTsconfigs } = require("./tsconfig.cjs");

/** Of Node.js's own modules, these open files natively. */
const OPENERS = /^Internal Binding (sqlite|wasi|ffi|webstorage)$/;
/** Vite's plugin for the bundling of its configuration, which leaves packages out. */
const FOR_CONFIGURATION = "externalize-deps";

/** @type {WeakMap<object, any>} What each native object was made with. */
const optionsOf = new WeakMap();

/** @typedef {(args: any[], self: any) => any} Note */

/** @type {Note} */
const pure = () => {};

/** @param {(result: any) => unknown} note It gets nothing after an error. */
function whenSettled(note) {
  const safe = (/** @type {unknown} */ result) => safely(() => note(result));
  return (/** @type {any} */ result) => (result?.then ? void result.then(safe, () => safe(undefined)) : note(result));
}

/** @param {string} id A path or a URL, perhaps with a query. */
function pathOf(id) {
  const bare = id.replace(/\?.*/s, "").replace(/^\/@fs\//, "/");
  return bare.startsWith("file://") ? fileURLToPath(bare) : bare;
}

/** @param {string} file */
function folderOf(file) {
  return path.dirname(path.resolve(workingFolder(), pathOf(file).replaceAll("\0", "")));
}

/** @param {any} tsconfig An option that may name files. */
function namedBy(tsconfig) {
  const named = [tsconfig, tsconfig?.configFile, tsconfig?.references].flat();
  return named.filter((it) => typeof it === "string" && it !== "auto").map((it) => path.resolve(workingFolder(), it));
}

/**
 * The sources of a configuration that a bundler has read.
 * @param {string[]} files
 */
function tellOfBundled(files) {
  for (const file of files.map((file) => path.resolve(workingFolder(), file))) {
    look("loaded", file);
    tellOfFiles(file.replace(/([\\/]index)?\.\w+$/, ""), [".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx", ".json"]);
    tellOfScope(path.dirname(file));
    tellOfTsconfigs(path.dirname(file));
  }
}

/** @type {Note} */
function resolveLikeOxc([from, request], resolver) {
  const { alias, fallback, extensions, modules, roots = [], tsconfig, mainFiles } = optionsOf.get(resolver) ?? {};
  if (Object.keys({ ...alias, ...fallback }).length > 0 || mainFiles) tell("gap", "a native resolver has aliases");
  const chain = tsconfig ? tellOfTsconfigs(from, namedBy(tsconfig)) : [];
  const inRoots = request.startsWith("/") ? roots.map((/** @type {string} */ root) => path.join(root, request)) : [];
  const search = { from: path.resolve(from), request: pathOf(request), endings: extensions };
  const others = [...inRoots, ...aliasesOf(chain, request)];
  return whenSettled((result) => {
    const found = result?.path && pathOf(result.path);
    tellOfResolution({ ...search, found, others, modules: modules && [modules].flat() });
  });
}

/** @type {Note} */
function resolveLikeVite([id, importer], plugin) {
  const { name, options } = { name: optionsOf.get(plugin)?.__name, options: optionsOf.get(plugin)?.options };
  if (name !== "builtin:vite-resolve") return followPlugin([], plugin);
  if (/^(\0|[a-z]{2,}:)/.test(id) && !id.startsWith("file:")) return undefined;
  const { root, extensions, tsconfigPaths } = options.resolveOptions;
  const [request, from] = [pathOf(id), importer ? folderOf(importer) : root];
  const others = [
    ...(request.startsWith("/") ? [path.join(root, request)] : []),
    ...(options.resolveOptions.preferRelative || !importer ? [path.resolve(from, request)] : []),
    ...(tsconfigPaths ? aliasesOf(tellOfTsconfigs(from, namedBy(options.tsconfig)), request) : []),
  ];
  return whenSettled((result) => {
    // A package that is left to Node.js keeps its name.
    const found = result?.id && (path.isAbsolute(pathOf(result.id)) ? pathOf(result.id) : "/node_modules/");
    for (const start of new Set([from, ...(request.startsWith(".") ? [] : [root])])) {
      tellOfResolution({ from: start, request, found, others, endings: [...extensions, ".cts", ".node"] });
    }
  });
}

/** @type {Note} */
function followPlugin(_args, plugin) {
  const name = optionsOf.get(plugin)?.__name;
  if (!/^builtin:(vite-(resolve|json|react-refresh-wrapper)|oxc-runtime)$/.test(name)) {
    tell("gap", `it used Rolldown's plugin ${name}`);
  }
}

/** @type {Note} */
function bundle([{ inputOptions }], bundler) {
  const isForConfiguration = inputOptions.plugins.some((/** @type {any} */ it) => it?.name === FOR_CONFIGURATION);
  return whenSettled((result) => {
    if (isForConfiguration && result?.chunks) tellOfBundled(bundler.getWatchFiles());
    else tell("gap", "Rolldown read the files of a bundle");
  });
}

/** @param {number} at Where the function takes its cache. */
function withTsconfig(at) {
  return (/** @type {any[]} */ args) => {
    const named = [...namedBy(optionsOf.get(args[at])), ...namedBy(args[2]?.tsconfig)];
    tellOfTsconfigs(folderOf(args[0]), named);
  };
}

/** @type {Note} */
function transformLikeSwc([, , bytes]) {
  const options = JSON.parse(`${bytes}`);
  if (options.jsc?.experimental?.plugins?.length || options.jsc?.paths || options.env?.configPath) {
    tell("gap", "SWC reads files for its options");
  }
  if (typeof options.configFile === "string") look("read", options.configFile);
  if (options.swcrc === false) return;
  for (const at of upFrom(folderOf(options.filename ?? "x"))) {
    for (const name of [".swcrc", "package.json", ".browserslistrc"]) lookOnce("read", path.join(at, name));
  }
}

/** @type {Note} */
function cloneResolver([options]) {
  return (/** @type {object} */ clone) => optionsOf.set(clone, options);
}

/** @type {[RegExp, Note][]} */
const RESOLVER = [
  [/^ResolverFactory\.a?sync$/, resolveLikeOxc],
  [/^ResolverFactory\.cloneWithOptions$/, cloneResolver],
  [/^ResolverFactory\.clearCache$/, pure],
];

/** @type {[RegExp, [RegExp, Note][]][]} By a module's file name. A call that matches nothing is a gap. */
const FOLLOWED = [
  [/^resolver\.[\w-]+\.node$/, RESOLVER],
  [/^(rollup|parser)\.[\w-]+\.node$/, [[/./, pure]]],
  [/^fsevents\.node$/, [[/./, pure]]],
  [/^lightningcss\.[\w-]+\.node$/, [[/^transform/, pure]]],
  [/^swc\.[\w-]+\.node$/, [[/^transform(Sync)?$/, transformLikeSwc]]],
  [
    /^rolldown-binding\.[\w-]+\.node$/,
    [
      ...RESOLVER,
      [/^BindingCallableBuiltinPlugin\.resolveId$/, resolveLikeVite],
      [/^BindingCallableBuiltinPlugin\.(load|transform)$/, followPlugin],
      [/^BindingBundler\.generate$/, bundle],
      [/^enhancedTransform(Sync)?$/, withTsconfig(3)],
      [/^resolveTsconfig$/, withTsconfig(1)],
      [/^(BindingCallableBuiltinPlugin|TsconfigCache)\.|^BindingBundler\.(close|getWatchFiles)$/, pure],
      [/^(parse|minify|transform|moduleRunnerTransform|isolatedDeclaration)(Raw)?(Sync)?$/, pure],
      [/AsyncRuntime$|Memory|Sourcemaps$|^initTraceSubscriber$|^rawTransferSupported$|Buffer$/, pure],
    ],
  ],
];
/** The other classes only hold results. */
const WORKING_CLASS = /^(ResolverFactory|TsconfigCache|Binding(CallableBuiltinPlugin|Bundler|Watcher|DevEngine)|Compiler)$/;

/**
 * @param {any} exports
 * @param {[RegExp, Note][]} notes
 * @param {string} file
 */
function follow(exports, notes, file) {
  const noteOf = (/** @type {string} */ name) =>
    notes.find(([pattern]) => pattern.test(name))?.[1] ?? (() => tell("gap", `it called ${name} of ${file}`));
  for (const name of Object.keys(exports).filter((name) => typeof exports[name] === "function")) {
    if (/^[a-z]/.test(name)) before(exports, name, noteOf(name));
    if (!WORKING_CLASS.test(name)) continue;
    const { prototype } = exports[name];
    for (const [method, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (value && method !== "constructor") before(prototype, method, noteOf(`${name}.${method}`));
    }
    exports[name] = new Proxy(exports[name], {
      construct(kind, args, wanted) {
        const made = Reflect.construct(kind, args, wanted === exports[name] ? kind : wanted);
        optionsOf.set(made, args.find((arg) => typeof arg !== "boolean"));
        return made;
      },
    });
  }
}

/** Node.js notes each module of its own in this list as it loads it, which reaches the list's prototype. */
function watchOwnModules() {
  /** @type {string[]} */
  const list = Reflect.get(process, "moduleLoadList");
  const note = (/** @type {unknown} */ entry) => {
    const name = typeof entry === "string" && OPENERS.exec(entry)?.[1];
    if (name) tell("blind", `it loaded node:${name}, which opens files`);
  };
  list.forEach(note);
  const watcher = new Proxy(Array.prototype, {
    set: (target, key, value, receiver) => (note(value), Reflect.set(target, key, value, receiver)),
  });
  Object.setPrototypeOf(list, watcher);
}

function install() {
  before(process, "dlopen", ([module, file]) => {
    const name = path.basename(file);
    const notes = /[\\/]node_modules[\\/]/.test(file) && FOLLOWED.find(([pattern]) => pattern.test(name))?.[1];
    look(notes ? "read" : "library", file);
    return notes && (() => follow(module.exports, notes, name));
  });
  watchOwnModules();
}

module.exports = { FOR_CONFIGURATION, install, tellOfBundled };

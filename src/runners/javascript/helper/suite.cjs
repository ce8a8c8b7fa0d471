// One run of a suite whose files are kept apart: choosing, running and recording them.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { isatty } = require("node:tty");

const { LOADING, ask, mark } = require("./engine.cjs");
const { Units, factOf, membersOf, moduleNamedBy } = require("./units.cjs");

/**
 * @typedef {import("./units.cjs").Compiled} Compiled
 *
 * @typedef {object} TestFile
 * @property {string} id
 * @property {string} file
 * @property {[string, string][]} facts What the runner sets it up with.
 * @property {string} [always] Why it can have no result that holds.
 *
 * @typedef {object} Compiler
 * @property {(name: string, variant: string) => Promise<Compiled | undefined>} compile As the runner would.
 * @property {(module: Compiled) => void} parse Throws if V8 would refuse the module.
 *
 * @typedef {object} Result
 * @property {boolean} hasPassed
 * @property {number} milliseconds
 * @property {number} size How many tests it has.
 * @property {unknown} [report] What the runner needs to report it again.
 * @property {string} [message] What went wrong.
 * @property {string} [never] Why it may not be reused.
 * @property {number} [segment] Without it, nothing is known of its inputs.
 * @property {number[]} [moreSegments] Those that it shares with other files.
 * @property {import("./units.cjs").Use[]} [uses]
 * @property {string[]} [files] More that it depends on.
 *
 * @typedef {object} Common What counts for every test file.
 * @property {Iterable<string>} sources The files that the runner has compiled for the tests.
 * @property {Iterable<string>} files Those that count whole.
 * @property {string[]} scratch Where the runner keeps files of its own.
 * @property {boolean} [hasPlainStart] The runner itself has run no code of the project's but its configuration.
 * @property {boolean} [hasOwnLoader] Code of the project's finds the modules, or builds the tests' sandboxes.
 * @property {boolean} [lacksChildren] A report would lack what the programs that a file starts add to it.
 */

/** Node.js and the libraries that print go by these, though no code of the project's names them. */
const VARIABLES = `LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME CLICOLOR CLICOLOR_FORCE
  COLORTERM COLUMNS FORCE_COLOR LINES NO_COLOR TERM TERM_PROGRAM`.split(/\s+/);

/**
 * A value as text that is the same in every copy of the project.
 * @param {unknown} value
 */
function portable(value) {
  const plain = (/** @type {string} */ _, /** @type {unknown} */ inner) => {
    if (inner instanceof Map || inner instanceof Set) return [...inner];
    return inner instanceof RegExp || ["function", "bigint"].includes(typeof inner) ? String(inner) : inner;
  };
  return JSON.stringify([value, isatty(1)], plain).replaceAll(process.cwd(), ".");
}

/**
 * The arguments that can change what a test means: all but file names and the listed flags.
 * @param {string} switches Flags that only select, schedule or display.
 * @param {string} valued The same, with a value.
 * @param {string[]} filters The words that the runner has taken for file names.
 */
function meaningfulArguments(switches, valued, filters) {
  const normal = (/** @type {string} */ flag) =>
    (flag.startsWith("--") ? flag.toLowerCase() : flag).replace(/^--no-|=.*|\..*/gs, "").replaceAll("-", "");
  const [alone, withValue] = [switches, valued].map((list) => new Set(list.split(/\s+/).map(normal)));
  let keepsNext = false;
  const kept = process.argv.slice(2).filter((word) => {
    const name = normal(word);
    const isKept = word.startsWith("-")
      ? word !== "--" && !alone.has(name) && !withValue.has(name)
      : keepsNext && !filters.includes(word);
    keepsNext = isKept && word.startsWith("-") && !word.includes("=");
    return isKept;
  });
  return [...process.execArgv, ...kept];
}

/** @param {Result} [result] */
function segmentsOf(result) {
  return result?.segment === undefined ? [] : [result.segment, ...(result.moreSegments ?? [])];
}

/** @type {((status: number) => void) | undefined} */
let afterExit;
// A listener would come before the project's own, which can still set the status. This is done before the runner
// loads, since signal-exit puts back the `emit` that it first found.
process.emit = new Proxy(process.emit, {
  apply(emit, self, args) {
    const result = Reflect.apply(emit, self, args);
    if (args[0] === "exit" && self === process) afterExit?.(args[1]);
    return result;
  },
});

class Suite {
  /** @type {Map<number, any>} The reports of the files that hold, by position. */
  held = new Map();
  /** @type {Map<number, Result>} */
  results = new Map();
  /** @type {Set<number>} Left to another shard, or passed over. */
  skipped = new Set();
  /** @type {Set<number>} To be run only if all others pass. */
  #last = new Set();
  /** @type {Map<number, number>} The number of tests in each file that was handed back. */
  #handed = new Map();
  /** @type {string | undefined} */
  #spoiled;
  #orders;

  /**
   * @param {import("./engine.cjs").Orders} orders
   * @param {TestFile[]} tests
   */
  constructor(orders, tests) {
    this.#orders = orders;
    this.tests = tests;
  }

  /** @param {Compiled[]} modules */
  #describe(modules) {
    const texts = modules.map((module) => module.text);
    const lines = texts.length > 0 ? ask(this.#orders, "describe", { texts }).descriptions : [];
    return new Map(modules.map((module, at) => [module, JSON.parse(lines[at])]));
  }

  /**
   * @param {string} runner
   * @param {string[]} setting
   * @returns {string[]} The facts that earlier results of these files depend on.
   */
  recall(runner, setting) {
    const tests = this.tests.filter((test) => !test.always).map((test) => test.id);
    return ask(this.#orders, "recall", {
      runner,
      interpreter: process.execPath,
      packages: [],
      setting,
      tests,
      has_workers: true,
    }).facts;
  }

  /**
   * Compiles the modules that the facts name, so that whatever a transform goes by is held against the
   * present too. The runner keeps what it has compiled, for the files that run.
   * @param {string[]} recalled
   * @param {Compiler} compiler
   */
  async compile(recalled, compiler) {
    /** @type {[string, string][]} */
    const facts = [];
    /** @type {Compiled[]} */
    const byMembers = [];
    const compile = async (/** @type {string} */ fact) => {
      const named = moduleNamedBy(fact);
      const module = named && (await compiler.compile(named.name, named.variant));
      if (!module) return;
      if (!named.isExact) {
        compiler.parse(module);
        if (module.file) byMembers.push(module);
      }
      facts.push([fact, factOf(module, named.isExact)[1]]);
    };
    // The files that load a module which does not compile run, and report the error.
    await Promise.allSettled(recalled.map(compile));
    const variants = [...this.#describe(byMembers)].map(([module, parts]) => [module.file, membersOf(module, parts)]);
    return { facts, variants };
  }

  /**
   * @param {object} present
   * @param {[string, string][]} [present.facts]
   * @param {unknown[]} [present.variants]
   * @param {NodeJS.ProcessEnv} present.environment
   * @param {string} [present.all] Why every file must run.
   * @param {boolean} [present.mayNarrow] It is the whole suite, and its files may run in any order.
   */
  choose({ facts = [], variants, environment, all, mayNarrow = false }) {
    const files = [...new Set(this.tests.map((test) => test.file))];
    const places = new Map(files.map((file, at) => [file, at]));
    const chosen = ask(this.#orders, "choose", {
      files,
      tests: this.tests.map((test) => [test.id, places.get(test.file)]),
      facts: Object.fromEntries([...facts, ...this.tests.flatMap((test) => test.facts)]),
      variants,
      environment,
      all,
      always: this.tests.flatMap((test, position) => (test.always ? [[position, test.always]] : [])),
      is_unordered: true,
      may_narrow: mayNarrow,
    });
    for (const [position, , , report] of chosen.held) this.held.set(position, JSON.parse(report));
    this.skipped = new Set(chosen.skip);
    this.#last = new Set(chosen.last);
  }

  /**
   * Runs the files that do not hold, and then those that held until the others wrote something.
   * @param {(positions: Set<number>) => Promise<void>} run It fills in `results`.
   */
  async run(run) {
    const isFirst = (/** @type {number} */ at) => ![this.held, this.skipped, this.#last].some((its) => its.has(at));
    let next = new Set([...this.tests.keys()].filter(isFirst));
    while (next.size > 0 || this.#last.size > 0) {
      if (next.size > 0) await run(next);
      next = this.#reached(next);
      if (next.size > 0) continue;
      if ([...this.results.values()].every((result) => result.hasPassed)) next = this.#last;
      else this.#last.forEach((position) => this.skipped.add(position));
      this.#last = new Set();
    }
  }

  /**
   * For a runner that takes its files in order: those after this one run too if it has written what they read.
   * @param {number} position
   */
  reachAfter(position) {
    this.#reached(new Set([position]), { keeps_order: true });
  }

  /**
   * Has a file run although it holds.
   * @param {number} position
   * @param {string} why
   */
  demand(position, why) {
    this.#reached(new Set(), { concerns: [{ position, later: true, tests: [position], why }] });
    this.held.delete(position);
  }

  /**
   * @param {Set<number>} positions Those that have just run.
   * @param {object} [more] Of the question's fields.
   */
  #reached(positions, more) {
    /** @type {number[]} */
    let tests = this.#spoiled ? [...this.held.keys()] : [];
    try {
      const ran = [...positions].map((position) => [position, segmentsOf(this.results.get(position))]);
      const fields = { ran, sources: [], concerns: [], ...more };
      if (this.held.size > tests.length) tests = ask(this.#orders, "reach", fields).tests;
    } catch {
      tests = [...this.held.keys()];
    }
    return new Set(tests.filter((position) => this.held.delete(position)));
  }

  /**
   * A file has left something that any other could meet. So all run, and none of their results is reused.
   * @param {string} why
   */
  spoil(why) {
    this.#spoiled ??= why;
  }

  /**
   * Notes that the runner has been given a file's recorded result.
   * @param {number} position
   * @param {number} size
   */
  handed(position, size) {
    this.#handed.set(position, size);
  }

  /**
   * @param {Common} common
   * @param {string} [never] Why no file that ran may be reused.
   */
  record(common, never) {
    const uses = [...this.results.values()].map((result) => result.uses ?? []);
    const byMembers = uses.filter((own) => own.some((use) => !use.isExact)).flat();
    const tables = new Units(this.#describe([...new Set(byMembers.map((use) => use.module))]));
    const units = [{ ...tables.unitOf([], [], [...common.files]), segments: [LOADING], variables: VARIABLES }];
    const tests = [...this.results].map(([position, result]) => {
      const { always, facts } = this.tests[position];
      const segments = segmentsOf(result);
      units.push({ ...tables.unitOf(result.uses ?? [], facts, result.files ?? []), segments, variables: [] });
      const unseen = segments.length > 0 ? undefined : "what it loaded was not seen";
      const barred = always ?? unseen ?? (result.hasPassed ? (result.never ?? this.#spoiled ?? never) : undefined);
      const report =
        result.hasPassed && !barred ? JSON.stringify(result.report) : JSON.stringify({ message: result.message ?? "" });
      const microseconds = Math.max(0, Math.round(result.milliseconds * 1000));
      const outcome = result.hasPassed ? "passed" : "failed";
      return [position, outcome, microseconds, units.length - 1, report, false, false, [], barred ?? null];
    });
    for (const place of common.scratch) mark("scratch", place);
    ask(this.#orders, "record", {
      functions: this.#orders.followsFunctions,
      sources: tables.sources.entries,
      compiled: [...common.sources],
      code: [],
      facts: tables.facts.entries,
      files: tables.files.entries,
      scopes: tables.scopes.entries,
      mentions: tables.mentions.entries,
      units,
      tests,
      handed: [...this.#handed.keys()],
      has_plain_start: Boolean(common.hasPlainStart) && !this.#orders.hasPreload,
      has_own_loader: Boolean(common.hasOwnLoader),
      lacks_children: Boolean(common.lacksChildren),
      sizes: [...this.#handed, ...[...this.results].map(([position, { size }]) => [position, size])],
    });
  }

  /**
   * Records as the process ends, when all that can still go wrong with a file has.
   * @param {(status: number) => [Common, string?]} conclude It gets the status with which the process began to end.
   */
  recordAtExit(conclude) {
    afterExit = (status) => {
      afterExit = undefined;
      try {
        this.record(...conclude(status));
      } catch (error) {
        // Click takes a runner that ends without a word for one whose results are unknown.
        if (process.env.CLICK_LOG) fs.writeSync(2, `click: ${/** @type {Error} */ (error).stack}\n`);
      }
    };
  }
}

/**
 * Takes the files that workers have left in a folder, each of which tells of one test file.
 * @param {string} folder
 * @returns {any[]}
 */
function takeTraces(folder) {
  const take = (/** @type {string} */ file) => {
    try {
      return [JSON.parse(fs.readFileSync(file, "utf8"))];
    } catch {
      // Its worker was killed while it wrote.
      return [];
    } finally {
      fs.rmSync(file, { force: true });
    }
  };
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".json")).flatMap((name) => take(path.join(folder, name)));
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function packed(value) {
  return require("node:zlib").deflateRawSync(JSON.stringify(value), { level: 1 }).toString("base64");
}

/** @param {string} text */
function unpacked(text) {
  return JSON.parse(require("node:zlib").inflateRawSync(Buffer.from(text, "base64")).toString());
}

module.exports = { Suite, meaningfulArguments, packed, portable, takeTraces, unpacked };

// Whether an edit of a module can matter to an importer, judged from its syntax alone.
"use strict";

/**
 * The project's `typescript` module and the nodes of its trees, whose types vary with its version.
 * @typedef {any} TypeScript
 * @typedef {any} Node
 */

/**
 * A statement's text, less the bodies of functions that declare their result.
 * @param {TypeScript} ts
 * @param {Node} statement
 * @param {Node} source
 */
function outline(ts, statement, source) {
  let [text, from] = ["", statement.getStart(source)];
  /** @param {Node} node */
  const visit = (node) => {
    if (!ts.isFunctionLike(node) || !node.type || !node.body) return void ts.forEachChild(node, visit);
    text += source.text.slice(from, node.body.pos);
    from = node.body.end;
  };
  visit(statement);
  return text + source.text.slice(from, statement.end);
}

/**
 * Whether code in a block could declare a name outside it, or assign to one.
 * @param {TypeScript} ts
 * @param {Node} node
 * @returns {boolean}
 */
function leaks(ts, node) {
  const isVar = ts.isVariableDeclarationList(node) && !(node.flags & ts.NodeFlags.BlockScoped);
  return isVar || ts.isAssignmentExpression(node) || Boolean(ts.forEachChild(node, (/** @type {Node} */ it) => leaks(ts, it)));
}

/**
 * The names that a statement declares. Nothing if it could change what other statements mean.
 * @param {TypeScript} ts
 * @param {Node} statement
 * @returns {string[] | undefined}
 */
function declared(ts, statement) {
  if (statement.modifiers?.some((/** @type {Node} */ it) => it.kind === ts.SyntaxKind.DefaultKeyword)) return undefined;
  /** @type {Node[]} */
  let named = [statement];
  if (ts.isVariableStatement(statement)) {
    named = statement.declarationList.declarations;
  } else if (ts.isImportDeclaration(statement) && statement.importClause) {
    const { name, namedBindings } = statement.importClause;
    named = [...(name ? [statement.importClause] : []), ...(namedBindings?.elements ?? (namedBindings ? [namedBindings] : []))];
  } else if (ts.isBlock(statement) && !statement.statements.some((/** @type {Node} */ it) => leaks(ts, it))) {
    return [];
  } else if (ts.isModuleDeclaration(statement)) {
    return undefined;
  }
  return named.every((it) => it.name && ts.isIdentifier(it.name)) ? named.map((it) => it.name.text) : undefined;
}

/** @type {(text: string, name: string) => boolean} */
const mentions = (text, name) => new RegExp(`(?<![\\w$])${name.replaceAll("$", "\\$")}(?![\\w$])`).test(text);

/**
 * The names that an edit has added to a module, if all that was there still means the same to importers.
 * @param {TypeScript} ts
 * @param {string} file
 * @param {string} before
 * @param {string} after
 * @returns {string[] | undefined}
 */
function addedNames(ts, file, before, after) {
  const sources = [before, after].map((text) => ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
  const references = (/** @type {string} */ text) => String(text.match(/^\s*\/\/\/.*/gm));
  // JavaScript has types in its comments, and a script's names are global.
  const isPlain = /\.[cm]?tsx?$/.test(file) && sources.every((it) => ts.isExternalModule(it) && !it.parseDiagnostics.length);
  if (!isPlain || references(before) !== references(after)) return undefined;
  const [old, present] = sources.map((source) => {
    /** @type {Node[]} */
    const statements = source.statements;
    return statements.map((node) => ({ node, text: outline(ts, node, source) }));
  });
  /** @type {string[]} */
  const added = [];
  let kept = 0;
  for (const { node, text } of present) {
    const names = text === old[kept]?.text ? (kept++, []) : declared(ts, node);
    if (!names) return undefined;
    added.push(...names);
  }
  const isUsed = (/** @type {string} */ name) => old.some(({ text }) => mentions(text, name));
  return kept === old.length && !added.some(isUsed) ? added : undefined;
}

/**
 * Whether an importer could tell that these names have been added.
 * @param {string} text the importer's
 * @param {string[]} names
 */
function notices(text, names) {
  const takesWhole = [...text.matchAll(/\bimport\s[^;]*?\*\s*as\s+([\w$]+)/g)].some(([, alias]) => {
    const code = text.replace(/\bimport\s[^;]*?from\s*["'][^"']*["']|\/\*[^]*?\*\/|^\s*\/\/.*/gm, "");
    return new RegExp(`(?<![\\w$.])${alias.replaceAll("$", "\\$")}(?![\\w$.])`).test(code);
  });
  return names.length > 0 && (takesWhole || /\bexport\s*\*|\bimport\s*\(/.test(text) || names.some((name) => mentions(text, name)));
}

module.exports = { addedNames, notices };

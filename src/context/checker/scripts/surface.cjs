// Whether an edit of a module can matter to an importer.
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
 * @param {Node} before the source as it was
 * @param {Node} after
 * @returns {string[] | undefined}
 */
function addedNames(ts, before, after) {
  const references = (/** @type {Node} */ source) => String(source.text.match(/^\s*\/\/\/.*/gm));
  // JavaScript has types in its comments, and a script's names are global.
  const isPlain = (/** @type {Node} */ source) =>
    /\.[cm]?tsx?$/.test(source.fileName) && ts.isExternalModule(source) && source.parseDiagnostics.length === 0;
  if (!isPlain(before) || !isPlain(after) || references(before) !== references(after)) return undefined;
  /** @type {string[]} */
  const old = before.statements.map((/** @type {Node} */ node) => outline(ts, node, before));
  /** @type {string[]} */
  const added = [];
  let kept = 0;
  for (const node of after.statements) {
    if (outline(ts, node, after) === old[kept]) {
      kept++;
      continue;
    }
    const names = declared(ts, node);
    if (!names) return undefined;
    added.push(...names);
  }
  const isUsed = (/** @type {string} */ name) => old.some((text) => mentions(text, name));
  return kept === old.length && !added.some(isUsed) ? added : undefined;
}

/**
 * Whether a source uses some module as a whole, and not only by the names in it.
 * @param {TypeScript} ts
 * @param {Node} source
 * @param {any} checker
 */
function takesWhole(ts, source, checker) {
  const bindings = source.statements.map((/** @type {Node} */ it) => it.importClause?.namedBindings);
  /** @type {Node[]} */
  const namespaces = bindings.filter((/** @type {Node} */ it) => it && ts.isNamespaceImport(it));
  /** @type {(node: Node) => boolean} */
  const isWhole = (node) => {
    if (ts.isExportDeclaration(node) && !node.exportClause?.elements) return true;
    if (ts.isImportEqualsDeclaration(node) || (ts.isImportTypeNode(node) && !node.qualifier)) return true;
    if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) return true;
    if (!ts.isIdentifier(node)) return !ts.isImportDeclaration(node) && Boolean(ts.forEachChild(node, isWhole));
    const { parent, text } = node;
    const namespace = namespaces.find((it) => it.name.text === text);
    const isMember = ts.isPropertyAccessExpression(parent) || ts.isQualifiedName(parent);
    const isKey = parent.name === node && !ts.isShorthandPropertyAssignment(parent) && !ts.isExportSpecifier(parent);
    if (!namespace || isMember || isKey) return false;
    return checker.resolveName(text, node, ts.SymbolFlags.All, false)?.declarations?.includes(namespace) ?? true;
  };
  return isWhole(source);
}

/**
 * Whether an importer could tell that these names have been added.
 * @param {TypeScript} ts
 * @param {any} program
 * @param {Node} source the importer
 * @param {string[]} names
 */
function notices(ts, program, source, names) {
  if (names.length === 0) return false;
  const isScript = !/\.[cm]?tsx?$/.test(source.fileName);
  return isScript || names.some((name) => mentions(source.text, name)) || takesWhole(ts, source, program.getTypeChecker());
}

module.exports = { addedNames, notices };

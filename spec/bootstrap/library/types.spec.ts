import { join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { CHECKOUT } from '../../support/installed.js';

/** Doors to the core, for poolkeeper's own specs. Their members are no part of the library. */
const OPAQUE = /^(Kernel|ShardedGroup|Installable|MemoryApiServer|MemoryNetwork|MemoryTransport|PriorityBoost)$/;
/** Steps in working out another type, which no value has. */
const STEPS = ['Bound', 'Descend', 'Dotted', 'Keys', 'Switch'];

it('exports every type that a signature of the library mentions', () => {
  const entries = ['kernel', 'testing'].map((name) => join(CHECKOUT, `dist/bootstrap/library/${name}.d.ts`));
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const resolved = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const exported = new Set(
    entries
      .flatMap((entry) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!))
      .map(resolved),
  );
  const missing = new Set<string>();
  const visit = (node: ts.Node): void => {
    if (ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'internal')) return;
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isExpressionWithTypeArguments(node) && node.expression;
    const found = name && checker.getSymbolAtLocation(name);
    const symbol = found && resolved(found);
    const file = symbol?.declarations?.[0]?.getSourceFile().fileName;
    if (
      file &&
      !file.includes('/node_modules/') &&
      !(symbol.flags & ts.SymbolFlags.TypeParameter) &&
      !exported.has(symbol)
    )
      missing.add(`${symbol.name} in ${file.slice(CHECKOUT.length)}`);
    ts.forEachChild(node, visit);
  };
  for (const symbol of exported) if (!OPAQUE.test(symbol.name)) symbol.declarations?.forEach(visit);
  expect(exported.size).toBeGreaterThan(100);
  expect([...missing].filter((text) => !STEPS.includes(text.split(' ')[0]!))).toEqual([]);
}, 120_000);

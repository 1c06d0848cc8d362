// Finds where the ids of rules are defined and where they are cited.

import type { Node } from 'typescript';

const PREFIX = '(?:PL|[BCDHIKOPQRSTUVW])';
const ID = `${PREFIX}[1-9]\\d*`;
/** Between the words of a range there may be a line break, and the mark that continues a comment. */
const GAP = '\\s+(?:(?://|[*#])\\s*)?';
const CITATION = new RegExp(
  `(?<![A-Za-z\\d%]|\\w_)(${PREFIX})([1-9]\\d*)(?:(?:${GAP}(?:to|through|[-–])${GAP}\\1|(?:[-–]|\\.\\.)\\1?)([1-9]\\d*))?(?![A-Za-z\\d]|_\\w)`,
  'g',
);
const DEFINITION = /^ *(?:(?:[-*] +)?\*\*([A-Z]+\d+)\*\*|\| *(?:\*\*)?([A-Z]+\d+)(?:\*\*)? *\|)/gm;

/** Code spans, addresses and Base64. */
const NOT_PROSE = /`[^`\n]*`|\w+:\/\/\S+|(?=[\w+/]*[a-z][\w+/]*\+|[\w+/]*=)[\w+/]{16,}=*/g;
/** A value in YAML or JSON that is one word, such as a model of GPU. */
const LONE_VALUE = /(["'])\w+\1|(?<=^ *(?:- |(?:- )?[\w./-]+: ))\w+(?= *(?:#.*)?$)/gm;
const CITING_STRING = new RegExp(`^.${ID}(?:, ${ID})*:|\\(${ID}(?:(?:, | to |-)${ID})*\\)`);
const TITLED = /^(?:describe|it|test)\b/;

export interface Mention {
  readonly id: string;
  readonly line: number;
}

export const isId = (word: string): boolean => new RegExp(`^${ID}$`).test(word);

const lineAt = (text: string, index: number): number => text.slice(0, index).split('\n').length;
const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

export function definitionsIn(markdown: string): Mention[] {
  return [...markdown.matchAll(DEFINITION)].map((match) => ({
    id: (match[1] ?? match[2])!,
    line: lineAt(markdown, match.index),
  }));
}

/** The ids that a file cites and that are not among `defined`. */
export async function undefinedIn(path: string, text: string, defined: ReadonlySet<string>): Promise<Mention[]> {
  const search = (within: string): Mention[] =>
    [...within.matchAll(CITATION)].flatMap((match) =>
      idsOf(match)
        .filter((id) => !defined.has(id))
        .map((id) => ({ id, line: lineAt(within, match.index) })),
    );
  // Telling prose from data takes a parser, and nearly every file is cleared without it.
  if (search(text).length === 0) return [];
  if (/\.[cm]?[jt]s$/.test(path)) text = await proseOfCode(path, text);
  else if (/\.(ya?ml|json)$/.test(path)) text = text.replace(LONE_VALUE, blank);
  return search(text.replace(NOT_PROSE, blank));
}

function idsOf([, prefix, first, last = first]: RegExpExecArray): string[] {
  const [from, to] = [Number(first), Number(last)];
  const isRange = from < to && to - from < 1000;
  const numbers = isRange ? Array.from({ length: to - from + 1 }, (_, step) => from + step) : new Set([from, to]);
  return [...numbers].map((number) => `${prefix}${number}`);
}

/** The code with everything blanked but its comments, the titles of its specs, and strings that cite. */
async function proseOfCode(path: string, code: string): Promise<string> {
  const { default: ts } = await import('typescript');
  const file = ts.createSourceFile(path, code, ts.ScriptTarget.Latest);
  const titles = new Set<Node>();
  let prose = '';
  const visit = (node: Node, isTitle: boolean): void => {
    if (ts.isJSDoc(node)) return;
    const children = node.getChildren(file);
    if (children.length > 0) {
      if (ts.isCallExpression(node) && TITLED.test(node.getText(file)) && node.arguments[0]) {
        const isTable = /\.(each|for)$/.test(node.expression.getText(file));
        if (!isTable) titles.add(node.arguments[0]);
      }
      return children.forEach((child) => visit(child, isTitle || titles.has(child)));
    }
    if (node.end <= prose.length) return;
    const token = node.getText(file);
    const isText = ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node);
    // Between two tokens there are only spaces and comments.
    prose += code.slice(prose.length, node.getStart(file));
    prose += isText && (isTitle || CITING_STRING.test(token)) ? token.replace(/^`|`$/g, ' ') : blank(token);
  };
  visit(file, false);
  return prose;
}

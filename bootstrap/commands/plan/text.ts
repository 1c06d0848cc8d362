import type { Plan } from '../../../actors/rules/plan/report.js';
import { line, sections, styled, type Screen } from '../layout.js';
import { printable } from '../output.js';
import { sectionsOf, summaryOf, type Line } from './outline.js';

export function textOf(plan: Plan, screen: Screen, isWhole: boolean): string {
  const shown = ({ sign, text }: Line): string =>
    line(screen, sign === ' ' ? `  ${text}` : styled(sign === '+' ? 'green' : 'red', `${sign} ${text}`));
  const blocks = sectionsOf(plan, isWhole).map(({ title, blocks }) => [
    line(screen, styled('bold', title)),
    ...sections(...blocks.map((block) => block.map(shown))),
  ]);
  return `${sections(...blocks, [summaryOf(plan)]).join('\n')}\n`;
}

/** Whatever comes from the cluster or the files stands in a code block, where no link, mention or tag has an effect. */
export function markdownOf(plan: Plan, isWhole: boolean): string {
  const blocks = sectionsOf(plan, isWhole).map(({ title, blocks }) => {
    const lines = sections(...blocks.map((block) => block.map(({ sign, text }) => `${sign} ${printable(text)}`)));
    const runs = lines.flatMap((text) => text.match(/`+/g) ?? []);
    const fence = '`'.repeat(runs.reduce((longest, { length }) => Math.max(longest, length), 2) + 1);
    return [`### ${title}`, '', `${fence}diff`, ...lines, fence];
  });
  return `${sections(['## poolkeeper plan'], [summaryOf(plan)], ...blocks).join('\n')}\n`;
}

import { Markup } from './markup.js';

export const STYLE = new Markup(`
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2129; --faint: #5b6673; --rule: #e1e5ea;
  --blue: #1f6fd0; --orange: #c96a00; --red: #c62f3e; --green: #17804d; --grey: #8792a0; }
@media (prefers-color-scheme: dark) { :root { --page: #11151a; --card: #1a2027; --ink: #e5e9ee; --faint: #9aa6b3;
  --rule: #2c353f; --blue: #62a5f5; --orange: #f0a441; --red: #f3727d; --green: #4cc489; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1040px; margin: 0 auto; padding: 32px 20px; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; } h2 { margin: 0; font-size: 16px; color: var(--ink); } p { margin: 4px 0; }
header { display: flex; flex-wrap: wrap; gap: 4px 16px; align-items: center; justify-content: space-between; }
section, .tile { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; padding: 14px 18px; }
section, .tiles { margin-top: 14px; break-inside: avoid; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 14px; }
.tile b { display: block; font-size: 24px; line-height: 1.3; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)); gap: 0 14px; }
.note, .tile span, th, .legend { color: var(--faint); font-size: 13px; }
.badge { padding: 2px 14px; border: 2px solid; border-radius: 99px; font-weight: 600; }
.blue { color: var(--blue); } .orange, .interrupted { color: var(--orange); } .grey { color: var(--grey); }
.red, .failed { color: var(--red); } .green, .passed { color: var(--green); }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; margin: 0; padding: 0; list-style: none; }
.legend i { display: inline-block; width: 16px; margin-right: 6px; border-top: 3px solid; vertical-align: middle; }
.plot { overflow-x: auto; } svg { display: block; width: 100%; min-width: 640px; }
svg text { fill: var(--faint); font-size: 12px; } circle { fill: currentColor; }
.line { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round; }
.area { fill: currentColor; opacity: 0.12; } .grid { stroke: var(--rule); }
.mark { stroke: var(--ink); stroke-dasharray: 4 4; }
.column { fill: var(--ink); opacity: 0; } .column:hover { opacity: 0.08; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 0 5px 12px; text-align: right; vertical-align: baseline; font-weight: 400; white-space: nowrap; }
tr > :first-child { padding-left: 0; text-align: left; white-space: normal; } td { border-top: 1px solid var(--rule); }
ul { margin: 6px 0 0; padding-left: 20px; }
`);

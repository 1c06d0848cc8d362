import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

const NACT = { regex: '^nact(/|$)', message: 'Only actors/kernel/mailbox.ts imports nact.' };
const CLIENT_NODE = {
  regex: '^@kubernetes/client-node',
  allowTypeImports: true,
  message: 'It costs half a second and over 50 MiB. Load it with import(), where it is needed.',
};

const refuse = (files, ...patterns) => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns: [CLIENT_NODE, ...patterns] }] },
});

export default ts.config(
  { ignores: ['dist'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-new-func': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['{actors,bootstrap,protocols}/**/*.{ts,tsx}'],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/await-thenable': 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
    },
  },
  {
    // The simulation replays a seed exactly, so actors take time and chance from their Runtime.
    files: ['actors/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', 'setTimeout', 'setInterval', 'performance'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
  {
    files: ['bootstrap/console/page/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': hooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: "A tenant's text stays text." },
      ],
    },
  },
  { files: ['spec/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  // The order of imports between folders is in .dependency-cruiser.js.
  refuse(['{actors,bootstrap,protocols}/**'], NACT),
  refuse(['actors/kernel/mailbox.ts']),
);

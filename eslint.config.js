import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** Each directory of ts/ imports values only from those before it. */
const LAYERS = ['core', 'backends', 'statistics', 'missing', 'input', 'model'];
/** The other directories are features. Each may import every layer, and these other features. */
const FEATURE_DEPENDENCIES = {
  pca: ['decomposition'],
  'kernel-pca': ['decomposition', 'pca'],
  'cross-check': ['pca', 'kernel-pca'],
  analysis: ['pca'],
  plot: ['pca', 'analysis'],
};

const COMLINK = { regex: '^comlink(/|$)', message: 'Only ts/backends/runtime/ uses comlink.' };
/** The thread boundary: a file that runs beside the engine loads nothing of the calling thread's side. */
const CALLER_SIDE = {
  regex: '^\\.(?!.*(/core/|\\.ops\\.js$))',
  allowTypeImports: true,
  message: 'An .ops.ts file runs in a worker, and imports values only from core/ and other .ops.ts files.',
};
const PRIMITIVES = {
  regex: '/(linalg|operation)\\.js$',
  importNames: ['LinearAlgebra', 'defineOperation'],
  message: 'Code that runs in a worker belongs in an .ops.ts file.',
};

/**
 * @param {string} directory
 * @returns {import('eslint').Linter.Config[]} The import rules of its files, and of those one level down.
 */
function restrictImports(directory) {
  const index = LAYERS.indexOf(directory);
  const allowed =
    index >= 0
      ? LAYERS.slice(0, index + 1)
      : [...LAYERS, ...(FEATURE_DEPENDENCIES[directory] ?? []), directory];
  const message = `ts/${directory}/ may import values only from ${allowed.join(', ')}.`;
  const hasBothSides = directory !== 'core' && directory !== 'backends';
  return ['*', '*/*'].flatMap((glob, depth) => {
    const layering = {
      regex: `^(\\.\\./){${depth + 1}}(?!(${allowed.join('|')})/)`,
      allowTypeImports: true,
      message,
    };
    const restrict = (files, ...patterns) => ({
      files: [`ts/${directory}/${files}`],
      rules: { 'no-restricted-imports': ['error', { patterns: [layering, ...patterns] }] },
    });
    return [
      restrict(`${glob}.ts`, COMLINK, ...(hasBothSides ? [PRIMITIVES] : [])),
      restrict(`${glob}.ops.ts`, COMLINK, CALLER_SIDE),
      ...(directory === 'backends' && depth === 1 ? [restrict('runtime/*.ts')] : []),
    ];
  });
}

const directories = readdirSync(new URL('ts', import.meta.url), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);

export default defineConfig(
  globalIgnores([
    '**/dist/',
    '**/.next/',
    'crate/',
    'ts/backends/wasm/generated/',
    'bench/.venv/',
    'bench/.cache/',
  ]),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ['**/*.{js,jsx,cjs}'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['ts/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-restricted-imports': ['error', { patterns: [COMLINK] }],
      'object-shorthand': 'error',
      'no-useless-rename': 'error',
    },
  },
  directories.flatMap(restrictImports),
  // The table of operations names every feature.
  { files: ['ts/backends/operations.ts'], rules: { 'no-restricted-imports': 'off' } },
);

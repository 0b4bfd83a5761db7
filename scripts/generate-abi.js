// Generates the TypeScript side of the crate's calling convention (crate/src/wasm/call.rs) from the Rust
// declarations: a typed caller for each numerical export, and the names of each enum's variants.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crateDirectory } from './toolchain.js';

/**
 * A Rust type's layout on wasm32, and the code that accesses a value of it in the record buffer.
 * @typedef {object} Layout
 * @property {string} type The TypeScript type.
 * @property {number} size
 * @property {number} alignment
 * @property {(offset: number) => string} read Returns an expression.
 * @property {(offset: number, value: string) => string[]} write Returns statements.
 */

const toCamelCase = (/** @type {string} */ name) =>
  name.replace(/^.|_./g, (match, index) => (index === 0 ? match.toLowerCase() : match[1].toUpperCase()));
const toConstantCase = (/** @type {string} */ name) => name.replace(/\B[A-Z]/g, '_$&').toUpperCase();
const alignUp = (/** @type {number} */ offset, /** @type {number} */ alignment) =>
  Math.ceil(offset / alignment) * alignment;
/** Records are passed as `at`, their offset in the buffer, so generated offsets are relative to it. */
const formatOffset = (/** @type {number} */ offset) => (offset === 0 ? 'at' : `at + ${offset}`);

/** @type {(accessor: string, size: number) => Layout} */
const createNumberLayout = (accessor, size) => ({
  type: 'number',
  size,
  alignment: size,
  read: (offset) => `view.get${accessor}(${formatOffset(offset)}, true)`,
  write: (offset, value) => [`view.set${accessor}(${formatOffset(offset)}, ${value}, true);`],
});
const UINT32 = createNumberLayout('Uint32', 4);

/** @type {Record<string, Layout>} */
const PRIMITIVES = {
  u32: UINT32,
  usize: UINT32,
  AtomicU32: UINT32,
  f64: createNumberLayout('Float64', 8),
  bool: {
    type: 'boolean',
    size: 1,
    alignment: 1,
    read: (offset) => `view.getUint8(${formatOffset(offset)}) !== 0`,
    write: (offset, value) => [`view.setUint8(${formatOffset(offset)}, ${value} ? 1 : 0);`],
  },
};

/** @type {(value: Layout) => Layout} */
function createOptionalLayout(value) {
  const alignment = Math.max(UINT32.alignment, value.alignment);
  return {
    type: `${value.type} | undefined`,
    size: alignUp(alignment + value.size, alignment),
    alignment,
    read: (offset) => `${UINT32.read(offset)} === 0 ? undefined : ${value.read(offset + alignment)}`,
    write: (offset, name) => [
      ...UINT32.write(offset, `${name} === undefined ? 0 : 1`),
      `if (${name} !== undefined) { ${value.write(offset + alignment, name).join(' ')} }`,
    ],
  };
}

/** @type {(path: string) => string} */
const readSource = (path) => readFileSync(join(crateDirectory, 'src', path), 'utf8').replace(/\/\/.*/g, '');

/** Returns the text of `abi.ts`. */
export function generateAbi() {
  const source = globSync('**/*.rs', { cwd: join(crateDirectory, 'src') })
    .map(readSource)
    .join('\n');
  /** @type {Set<string>} The top-level declarations that the callers need, each after its dependencies. */
  const declarations = new Set();

  /** Returns the comma-separated members of a type that is declared with `#[repr(representation)]`. */
  function findMembers(/** @type {string} */ representation, /** @type {string} */ name) {
    const pattern = String.raw`#\[repr\(${representation}\)\]\s+(?:#\[.*\]\s+)*pub \w+ ${name} \{([^}]*)\}`;
    const body = new RegExp(pattern).exec(source)?.[1];
    return body?.split(',').flatMap((member) => member.trim() || []);
  }

  /** Lays out the fields of a struct by the rules of C. */
  function layOutFields(/** @type {string} */ name) {
    const members = findMembers('C', name);
    if (!members) throw new Error(`${name} must be a #[repr(C)] struct or a #[repr(u32)] enum.`);
    let end = 0;
    return members.map((member) => {
      const [fieldName, rustType] = member.replace(/^pub /, '').split(': ');
      const layout = getLayout(rustType);
      const offset = alignUp(end, layout.alignment);
      end = offset + layout.size;
      return { key: toCamelCase(fieldName), layout, offset, end };
    });
  }

  /** @type {(name: string) => Layout} */
  function createStructLayout(name) {
    const fields = layOutFields(name);
    const alignment = Math.max(...fields.map(({ layout }) => layout.alignment));
    const properties = fields.map(({ key, layout }) => `  readonly ${key}: ${layout.type};\n`);
    declarations.add(`export interface ${name} {\n${properties.join('')}}`);
    return {
      type: name,
      size: alignUp(fields[fields.length - 1].end, alignment),
      alignment,
      read: (at) =>
        `{ ${fields.map(({ key, layout, offset }) => `${key}: ${layout.read(at + offset)}`).join(', ')} }`,
      write(at, value) {
        const statements = fields.flatMap(({ key, layout, offset }) => layout.write(offset, `value.${key}`));
        const signature = `function write${name}(view: DataView, at: number, value: ${name}): void`;
        declarations.add(`${signature} {\n  ${statements.join('\n  ')}\n}`);
        return [`write${name}(view, ${formatOffset(at)}, ${value});`];
      },
    };
  }

  /** @type {(name: string, variants: string[]) => Layout} */
  function createEnumLayout(name, variants) {
    if (!variants.every((variant) => /^\w+$/.test(variant))) {
      throw new Error(`The variants of ${name} must have no fields and no explicit discriminants.`);
    }
    const names = `${toConstantCase(name)}_NAMES`;
    const literals = variants.map((variant) => `'${toCamelCase(variant)}'`);
    declarations.add(`export const ${names} = [${literals.join(', ')}] as const;`);
    return {
      ...UINT32,
      type: `(typeof ${names})[number]`,
      read: (offset) => `${names}[${UINT32.read(offset)}]`,
      write: (offset, value) => UINT32.write(offset, `${names}.indexOf(${value})`),
    };
  }

  /** @type {(rustType: string) => Layout} */
  function getLayout(rustType) {
    if (rustType in PRIMITIVES) return PRIMITIVES[rustType];
    const optionalType = /^Optional<(.+)>$/.exec(rustType)?.[1];
    if (optionalType) return createOptionalLayout(getLayout(optionalType));
    const variants = findMembers('u32', rustType);
    return variants ? createEnumLayout(rustType, variants) : createStructLayout(rustType);
  }

  /** Returns the method that calls one row of the `export!` table. */
  function generateCaller(/** @type {string[]} */ [, jsName, module, rustName]) {
    const pattern = String.raw`pub fn ${rustName}\([^)]*: (\w+),?\s*\) -> Result<(\w+|\(\))>`;
    const signature = new RegExp(pattern).exec(readSource(`wasm/${module}.rs`));
    if (!signature) throw new Error(`${module}::${rustName} must take one record and return a Result.`);
    const input = getLayout(signature[1]);
    const output = signature[2] === '()' ? undefined : getLayout(signature[2]);
    return [
      `${jsName}(value: ${input.type}): ${output?.type ?? 'void'} {`,
      ...input.write(0, 'value').map((statement) => `  ${statement}`),
      `  checkStatus(crate.${jsName}());`,
      ...(output ? [`  return ${output.read(0)};`] : []),
      '},',
    ].join('\n    ');
  }

  const callers = [...readSource('wasm/mod.rs').matchAll(/^ +(\w+) => (\w+)::(\w+),$/gm)].map(generateCaller);
  getLayout('Phase');
  const errorType = getLayout('Error').type;
  const flagOffsets = layOutFields('ControlFlags').map(({ key, offset }) => `${key}: ${offset}`);
  return `import type { createGlue } from './glue.js';

${[...declarations].join('\n\n')}

/** The byte offset of each flag from \`getControlFlagsAddress()\`. */
export const CONTROL_FLAGS_OFFSETS = { ${flagOffsets.join(', ')} } as const;

export type CrateError = ${errorType};

/** Returns a caller for each numerical export. A caller throws what \`createError\` returns if the export fails. */
export function createCallers(
  crate: ReturnType<typeof createGlue>,
  memory: WebAssembly.Memory,
  createError: (error: CrateError) => Error,
) {
  // The record buffer is static data in shared memory, so this view stays valid when the memory grows.
  const view = new DataView(memory.buffer);
  const at = crate.getRecordAddress();
  function checkStatus(status: number): void {
    if (status !== 0) throw createError(ERROR_NAMES[status - 1]);
  }
  return {
    ${callers.join('\n    ')}
  };
}
`;
}

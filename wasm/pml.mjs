// Scores a saved PML pipeline in Node or a browser.

/**
 * @typedef {Record<string, unknown>} Row
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} pml_resize
 * @property {() => number} pml_len
 * @property {() => number} pml_load
 * @property {() => number} pml_predict
 */

const encoder = new TextEncoder();

export class Model {
  /** @type {Exports} */
  #exports;

  /**
   * @param {WebAssembly.Module} module The compiled `pml_wasm.wasm`, which models can share.
   * @param {Uint8Array} saved What `to_bytes` or `packFolder` gave.
   */
  constructor(module, saved) {
    this.#exports = /** @type {Exports} */ (new WebAssembly.Instance(module).exports);
    this.#call(this.#exports.pml_load, saved);
  }

  /**
   * The columns of `pml predict` for each row.
   *
   * @param {Row[] | Uint8Array} rows Objects, or the bytes of a CSV or JSON file.
   * @returns {{rows: Row[], warnings: string[]}}
   */
  predict(rows) {
    if (rows.length === 0) {
      return { rows: [], warnings: [] };
    }
    const table = Array.isArray(rows) ? encoder.encode(JSON.stringify(rows, keepInfinity)) : rows;
    return JSON.parse(this.#call(this.#exports.pml_predict, table));
  }

  /**
   * @param {() => number} work
   * @param {Uint8Array} argument
   * @returns {string}
   */
  #call(work, argument) {
    this.#buffer(argument.length).set(argument);
    const hasWorked = work();
    const text = new TextDecoder().decode(this.#buffer(this.#exports.pml_len()));
    if (!hasWorked) {
      throw new Error(text);
    }
    return text;
  }

  /**
   * @param {number} length
   * @returns {Uint8Array}
   */
  #buffer(length) {
    // The memory may move as it grows, and an address past 2 GiB comes back negative.
    const start = this.#exports.pml_resize(length) >>> 0;
    return new Uint8Array(this.#exports.memory.buffer, start, length);
  }
}

/**
 * JSON would make an infinity null, which is a gap.
 *
 * @param {string} _key
 * @param {unknown} value
 * @returns {unknown}
 */
function keepInfinity(_key, value) {
  return value === Infinity || value === -Infinity ? String(value) : value;
}

/**
 * A model folder as one buffer.
 *
 * @param {Record<string, Uint8Array>} files By their paths in the folder, such as `estimator/config.json`.
 * @returns {Uint8Array}
 */
export function packFolder(files) {
  /** @type {Record<string, object>} */
  const tensors = {};
  let end = 0;
  for (const [path, { length }] of Object.entries(files)) {
    tensors[path] = { dtype: "U8", shape: [length], data_offsets: [end, end + length] };
    end += length;
  }
  const header = encoder.encode(JSON.stringify(tensors));
  const packed = new Uint8Array(8 + header.length + end);
  new DataView(packed.buffer).setBigUint64(0, BigInt(header.length), true);
  let start = 8;
  for (const bytes of [header, ...Object.values(files)]) {
    packed.set(bytes, start);
    start += bytes.length;
  }
  return packed;
}

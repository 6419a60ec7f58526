// Every saved model of the tests, against the command. The arguments are the module and the command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import process from "node:process";
import { Model, packFolder } from "../pml.mjs";

const [wasm, pml] = process.argv.slice(2);
const module = await WebAssembly.compile(fs.readFileSync(wasm));
const saved = "crates/pml-learn/tests/saved-models";
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "pml-wasm-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

function load(folder) {
  const read = (name) => fs.readFileSync(path.join(folder, name));
  const names = ["config.json", ...Object.keys(JSON.parse(read("config.json")).files)];
  return new Model(module, packFolder(Object.fromEntries(names.map((name) => [name, read(name)]))));
}

function natively(folder, rows, env = {}) {
  const out = path.join(scratch, "out.json");
  const options = { env: { ...process.env, ...env }, stdio: "pipe" };
  execFileSync(pml, ["predict", folder, rows, "--out", out], options);
  return JSON.parse(fs.readFileSync(out));
}

const pipelines = fs.readdirSync(saved).filter((name) => !/^(nn-|\.)/.test(name));
assert(pipelines.length > 25);
for (const name of pipelines) {
  const folder = path.join(saved, name);
  const rows = path.join(folder, "rows.csv");
  // WebAssembly has no fused multiply-add, which these use where they can.
  const env = /^(mlp|best|clustering)/.test(name) ? { PML_SIMD: "scalar" } : {};
  const found = load(folder).predict(fs.readFileSync(rows));
  assert.deepEqual(found.rows, natively(folder, rows, env), name);
}

const folder = path.join(scratch, "model");
execFileSync(pml, ["train", "data/flats.csv", "--target=price", "--out", folder, "--quiet"]);
const model = load(folder);
const expected = natively(folder, "data/flats.csv");
assert.deepEqual(model.predict(fs.readFileSync("data/flats.csv")).rows, expected);
const flat = { listed: "2025-01-01", district: "Centre", area: 64, rooms: 2, built: 1970 };
assert.deepEqual(model.predict([flat]), { rows: [expected[0]], warnings: [] });
assert.match(model.predict([{ ...flat, district: "Moon" }]).warnings[0], /Moon/);
assert.throws(() => model.predict([{ ...flat, area: "large" }]), /row 1, column "area"/);
assert.throws(() => new Model(module, new Uint8Array(9)), /header/);

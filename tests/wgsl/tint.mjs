// node tint.mjs NODE_MODULES DIR: has Tint, Chromium's compiler, check each .wgsl file in DIR. NODE_MODULES
// holds npm's package `webgpu`, which is Dawn. No GPU is needed.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const [modules, folder] = process.argv.slice(2);
const { create } = await import(pathToFileURL(path.resolve(modules, 'webgpu/index.js')));
const gpu = create(['backend=null']);
const adapter = await gpu.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ['subgroups'] });

/** What Tint says against a shader, or nothing. */
async function complaints(code) {
  device.pushErrorScope('validation');
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  await device.popErrorScope();
  return messages.filter((it) => it.type !== 'info').map((it) => `${it.lineNum}: ${it.message}`);
}

const divergent = `@compute @workgroup_size(2)
  fn main(@builtin(local_invocation_index) lane: u32) { if lane == 0 { workgroupBarrier(); } }`;
if ((await complaints(divergent)).length === 0) {
  throw new Error('Tint accepts a divergent barrier, so it checks nothing');
}

const files = fs.readdirSync(folder).filter((name) => name.endsWith('.wgsl'));
let accepted = 0;
for (const file of files) {
  const found = await complaints(fs.readFileSync(path.join(folder, file), 'utf8'));
  found.slice(0, 3).forEach((complaint) => console.log(`${file}:${complaint}`));
  accepted += found.length === 0;
}
console.log(`Tint accepted ${accepted} of ${files.length} shaders`);
process.exit(accepted > 0 && accepted === files.length ? 0 : 1);

import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const built = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', 'wasm');

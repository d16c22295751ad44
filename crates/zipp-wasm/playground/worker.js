// Runs one script, and posts what it prints and how it ended.

import init, { Engine } from './zipp_wasm.js';

// More would make the page unresponsive.
const MAX_CHARACTERS = 1_000_000;
const MAX_MESSAGES = 10_000;
let characters = 0;
let messages = 0;

function print(text, stream) {
  if (characters > MAX_CHARACTERS || messages > MAX_MESSAGES) return;
  if (++messages <= MAX_MESSAGES) postMessage({ text: text.slice(0, MAX_CHARACTERS - characters), stream });
  characters += text.length;
  if (characters > MAX_CHARACTERS || messages > MAX_MESSAGES) postMessage({ ended: 'Stopped at the output limit' });
}

onmessage = async ({ data: script }) => {
  try {
    await init();
    const engine = new Engine({ console: print });
    postMessage({ started: true });
    const start = performance.now();
    engine.run(script, 'script.js');
    postMessage({ ended: `Finished in ${Math.round(performance.now() - start)} ms` });
  } catch (error) {
    print(`${error.stack ?? error}\n`, 'error');
    postMessage({ ended: 'Failed' });
  }
};

// The playground in headless Chromium, which is `chromium` on the path unless CHROMIUM names it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import test from 'node:test';
import { built } from './paths.mjs';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/** Runs in the browser. It types each script into the page, presses Run, and posts what the page came to show. */
async function drive(runs) {
  const results = [];
  const element = id => document.querySelector('iframe').contentDocument.getElementById(id);
  for (const [script, seconds] of runs) {
    element('source').value = script ?? element('source').value;
    element('deadline').value = seconds;
    element('run').click();
    while (!element('stop').disabled) await new Promise(resolve => setTimeout(resolve, 20));
    results.push(`${element('status').textContent}: ${element('output').textContent}`);
  }
  await fetch('/results', { method: 'POST', body: JSON.stringify(results) });
}

async function inBrowser(context, runs) {
  const driver = `<iframe src="index.html"></iframe><script>onload = () => (${drive})(${JSON.stringify(runs)})</script>`;
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') server.emit('results', await json(request));
    const body = request.url === '/driver.html' ? driver : await readFile(join(built, basename(request.url))).catch(() => '');
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(request.url)] ?? 'text/plain' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const profile = await mkdtemp(join(tmpdir(), 'zipp-playground-'));
  const browser = spawn(
    process.env.CHROMIUM ?? 'chromium',
    [
      ...['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking'],
      ...['--disable-component-update', '--disable-sync', `--user-data-dir=${profile}`],
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      `http://127.0.0.1:${server.address().port}/driver.html`,
    ],
    { stdio: 'ignore' },
  );
  const closed = once(browser, 'close');
  context.after(async () => {
    server.close().closeAllConnections();
    browser.kill();
    await closed;
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  });
  const [results] = await Promise.race([once(server, 'results'), closed.then(() => assert.fail('the browser quit'))]);
  return results;
}

test('the playground runs scripts, and stops them', { timeout: 180_000 }, async context => {
  const runs = [
    [null, 60, /^Finished in \d+ ms: .*sum: 639/s],
    ['console.log("first"); for (;;) {}', 1, /^Stopped at the deadline of 1 s: first\n$/],
    ['/(a+)+$/.test("a".repeat(99) + "!")', 0.2, /^Stopped at the deadline of 0.2 s: $/],
    ['for (;;) console.log("more")', 60, /^Stopped at the output limit: more\n/],
    ['for (const all = []; ; ) all.push(new Uint8Array(1e6))', 60, /^Failed: HeapLimit/],
    ['({ get x() { return this.x } }).x', 60, /^Failed: RangeError: Maximum call stack size exceeded\n.*script\.js/],
    ['try { eval("!".repeat(1e5) + 0) } catch (error) { console.log(error.name) }', 60, /^Finished.*: RangeError\n$/],
    ['console.log(await "<b>text</b>")', 60, /^Finished in \d+ ms: <b>text<\/b>\n$/],
  ];
  const results = await inBrowser(context, runs);
  runs.forEach(([, , expected], index) => assert.match(results[index], expected));
});

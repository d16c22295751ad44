// Asynchronous calls on a FIFO leave the event loop running: each one here waits for a timer.
'use strict';
const fs = require('fs');
const os = require('os');
const path = require('path');
const { setTimeout: sleep_for } = require('timers/promises');

const temp_directory = fs.mkdtempSync(path.join(os.tmpdir(), 'case-'));
process.on('exit', () => fs.rmSync(temp_directory, { recursive: true, force: true }));
const fifo = path.join(temp_directory, 'fifo');
require('child_process').execFileSync('mkfifo', [fifo]);

async function run_cases() {
  const { open, readFile, writeFile } = fs.promises;
  const payload = Buffer.alloc(1 << 20, 'x');
  const [received] = await Promise.all([readFile(fifo), sleep_for(5).then(() => writeFile(fifo, payload))]);
  console.log(received.equals(payload));

  const [writer, reader] = await Promise.all([open(fifo, 'w'), sleep_for(5).then(() => open(fifo, 'r'))]);
  const [{ bytesRead, buffer }] = await Promise.all([reader.read(Buffer.alloc(6), 2), sleep_for(5).then(() => writer.write('abc'))]);
  console.log(bytesRead, buffer);
  const [{ bytesWritten }, rest] = await Promise.all([
    writer.write(payload).finally(() => writer.close()),
    sleep_for(5).then(() => reader.readFile()),
  ]);
  console.log(bytesWritten, rest.length);
  await reader.close();
}

run_cases();

// The REPL.
'use strict';
const fs = require('fs');
const { inspect } = require('util');
const { Script } = require('vm');
const { outline } = require('internal/native');

const HISTORY_SIZE = 1000;
const UNFINISHED = /^(Unexpected end of input|Unterminated (template literal|comment))/;
const HELP = `.break  Abandon the unfinished input (Ctrl+C)
.exit   Leave (Ctrl+D)
.help   Show this
.load   Run a file here
.save   Write this session's input to a file
Tab completes, and _ and _error are the last result and the last error.`;

const { stdin: input, stdout: output } = process,
  terminal = Boolean(input.isTTY && output.isTTY);
const historyPath = require('path').join(require('os').homedir(), '.zipp_history');
// What has been typed: the lines yet to be looked at, the unfinished input, and all that has run.
const queued = [],
  accepted = [];
let unfinished = '',
  count = 0,
  mayLeave = false,
  abandonWait;
// The global `let`, `const` and `class` names, which no object lists.
const declared = new Set();

function tryCall(operation) {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

const show = value =>
  inspect(value, { colors: terminal && output.hasColors(), breakLength: Math.min(output.columns || 80, 80) });
const print = text => output.write(`${text}\n`);

function remember(name, value) {
  const descriptor = Object.getOwnPropertyDescriptor(globalThis, name);
  const set = replacement =>
    Object.defineProperty(globalThis, name, { value: replacement, writable: true, enumerable: true });
  if (!descriptor || descriptor.get)
    Object.defineProperty(globalThis, name, { get: () => value, set, configurable: true });
}

function report(error) {
  const text = show(error),
    isError = error instanceof Error;
  // The frames from the input's own top level down are the REPL's.
  const formatted = isError
    ? text.replace(/\n.*at (?:REPL\d+:\d+:\d+|.*\bnode:)[^\n{]*?(?= \{$|$)/gm, '').replace(/^\[(.*)\]/, '$1')
    : text;
  remember('_error', error);
  print(`Uncaught${formatted.includes('\n') ? ':\n' : ' '}${formatted}`);
}

// Returns a script, and whether its value is a promise of the result in an array.
function compile(code) {
  const options = { filename: `REPL${count + 1}` };
  const literal = /^\s*\{/.test(code) && !/;\s*$/.test(code) && tryCall(() => new Script(`(${code}\n)`, options));
  if (literal) return [literal, false];
  const parts = tryCall(() => outline(code));
  for (const name of parts?.names ?? []) declared.add(name);
  // A static block allows no `await` but that of an inner async function.
  if (!/\bawait\b/.test(code) || tryCall(() => new Script(`(class { static { () => { ${code}\n} } })`)))
    return [new Script(code, options), false];
  const { names, before, last } = parts ?? outline(code);
  const exported = names.map(name => `globalThis.${name} = ${name};`).join('');
  const body = `${before};const $result = [void 0]; ${last && `$result[0] = ${last}`}\n;${exported} return $result;`;
  return [new Script(`(async () => { ${body} })()`, options), true];
}

async function evaluate(code) {
  let script, awaits;
  try {
    [script, awaits] = compile(code);
  } catch (error) {
    if (UNFINISHED.test(error.message)) unfinished = `${code}\n`;
    else report(error);
    return;
  }
  count++;
  accepted.push(code);
  try {
    // Out of raw mode, Ctrl+C is a signal.
    if (terminal) input.setRawMode(false);
    let value;
    try {
      value = script.runInThisContext({ breakOnSigint: terminal, displayErrors: false });
    } finally {
      if (terminal) input.setRawMode(true);
    }
    if (awaits) [value] = await Promise.race([value, new Promise((_, reject) => (abandonWait = reject))]);
    remember('_', value);
    print(show(value));
  } catch (error) {
    report(error);
  }
  abandonWait = undefined;
}

const COMMANDS = {
  __proto__: null,
  break: () => (unfinished = ''),
  clear: () => (unfinished = ''),
  exit: () => process.exit(),
  help: () => print(HELP),
  load: path => evaluate(fs.readFileSync(path, 'utf8')),
  save: path => fs.writeFileSync(path, `${accepted.join('\n')}\n`),
};

async function handle(line) {
  const [, command, argument] = /^\s*\.([a-z]+)(?:\s+(.*?))?\s*$/.exec(line) ?? [];
  if (COMMANDS[command]) return COMMANDS[command](argument);
  if (command && !unfinished) return print('Invalid REPL keyword');
  const code = unfinished + line;
  unfinished = '';
  if (code.trim()) await evaluate(code);
}

// Follows a chain of names and dots, through no getter that the program wrote.
function completer(line) {
  const [, chain, typed] = /((?:[\w$]+\??\.)*)([\w$]*)$/.exec(line),
    [first, ...rest] = chain.match(/[\w$]+/g) ?? [];
  if (line === `.${typed}`) return [Object.keys(COMMANDS).filter(name => name.startsWith(typed)), typed];
  const step = (holder, name) =>
    /native code/.test(holder.__lookupGetter__?.(name) ?? 'native code') ? holder[name] : undefined;
  const names = new Set(first ? [] : declared);
  let object = first ? tryCall(() => rest.reduce(step, new Script(first).runInThisContext())) : globalThis;
  for (; object != null; object = Object.getPrototypeOf(object)) {
    if (!(object.length > 1e4)) for (const name of Object.getOwnPropertyNames(object)) names.add(name);
  }
  return [[...names].filter(name => name.startsWith(typed) && /^[\p{ID_Start}$_]/u.test(name)).sort(), typed];
}

const history = terminal
  ? tryCall(() => fs.readFileSync(historyPath, 'utf8'))
      ?.split('\n')
      .filter(Boolean)
      .slice(0, HISTORY_SIZE)
  : [];
const lines = require('readline').createInterface({
  input,
  output,
  terminal,
  completer,
  history,
  historySize: HISTORY_SIZE,
});

function prompt() {
  lines.setPrompt(unfinished ? '| ' : '> ');
  if (!lines.closed) lines.prompt();
}

lines.on('line', async line => {
  mayLeave = false;
  if (queued.push(line) > 1) return;
  for (; queued.length > 0; queued.shift()) {
    await handle(queued[0]).catch(report);
    prompt();
  }
});
lines.on('SIGINT', () => {
  if (abandonWait) return abandonWait(new Error('Script execution was interrupted by `SIGINT`'));
  const isIdle = !lines.line && !unfinished;
  lines.clearLine();
  if (isIdle && mayLeave) process.exit();
  if (isIdle) print('(To exit, press Ctrl+C again or Ctrl+D or type .exit)');
  [mayLeave, unfinished] = [isIdle, ''];
  prompt();
});
lines.on('close', () => terminal && process.exit(void print('')));
// A history that cannot be saved is no reason to stop.
lines.on('history', all => tryCall(() => fs.writeFileSync(historyPath, all.join('\n'), { mode: 0o600 })));
process.on('uncaughtException', error => prompt(report(error)));

print(`Welcome to zipp ${process.versions.zipp}.\nType ".help" for more information.`);
prompt();

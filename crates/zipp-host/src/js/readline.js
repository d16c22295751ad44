// The `readline` module.
'use strict';
const EventEmitter = require('events');
const { StringDecoder } = require('string_decoder');
const { coded, abortError, invalidValue } = require('internal/errors');

const editing = () => require('internal/line-editor');
const state = Symbol('state');

// A plain function, because old packages extend it with `call`.
function Interface(inputOrOptions, ...rest) {
  if (!(this instanceof Interface)) return new Interface(inputOrOptions, ...rest);
  EventEmitter.call(this);
  const options = inputOrOptions?.input
    ? inputOrOptions
    : { input: inputOrOptions, output: rest[0], completer: rest[1], terminal: rest[2] };
  const {
    input,
    output,
    completer,
    terminal = Boolean(output?.isTTY),
    prompt = '> ',
    history = [],
    historySize = 30,
    escapeCodeTimeout = 500,
  } = options;
  if (!Number.isFinite(escapeCodeTimeout))
    throw invalidValue('input.escapeCodeTimeout', 'is invalid', escapeCodeTimeout);
  Object.assign(this, {
    input,
    output,
    completer,
    terminal,
    history,
    historySize,
    escapeCodeTimeout,
    line: '',
    cursor: 0,
    _prompt: prompt,
  });
  this[state] = {
    decoder: new StringDecoder(),
    unfinished: '',
    afterReturn: false,
    question: undefined,
    editor: undefined,
  };
  const listeners = { error: error => this.emit('error', error), end: () => finish(this) };
  if (terminal) {
    this[state].editor = new (editing().LineEditor)(this, line => deliver(this, line));
    listeners.keypress = (text, key) => this._ttyWrite(text, key);
    module.exports.emitKeypressEvents(input, this);
    input.setRawMode?.(true);
  } else {
    listeners.data = chunk => receive(this, chunk);
  }
  for (const [type, listener] of Object.entries(listeners)) input.on(type, listener);
  this.once('close', () =>
    Object.entries(listeners).forEach(([type, listener]) => input.removeListener(type, listener)),
  );
  if (options.signal) EventEmitter.addAbortListener(options.signal, () => this.close());
  input.resume();
}

function deliver(lines, line) {
  const { question } = lines[state];
  if (!question) return void lines.emit('line', line);
  lines[state].question = undefined;
  lines.setPrompt(question.earlierPrompt);
  question.callback(line);
}

function receive(lines, chunk) {
  const lineState = lines[state];
  let text = lineState.decoder.write(chunk);
  if (lineState.afterReturn && text.startsWith('\n')) text = text.slice(1);
  lineState.afterReturn = text.endsWith('\r');
  const hasOtherSeparator = text.includes('\r') || text.includes('\u2028') || text.includes('\u2029');
  const parts = text.split(hasOtherSeparator ? /\r\n?|[\n\u2028\u2029]/ : '\n');
  parts[0] = lineState.unfinished + parts[0];
  lineState.unfinished = parts.pop();
  for (const line of parts) deliver(lines, line);
}

function finish(lines) {
  const rest = lines.terminal ? lines.line : lines[state].unfinished + lines[state].decoder.end();
  if (rest) lines.emit('line', rest);
  lines.close();
}

Object.setPrototypeOf(Interface.prototype, EventEmitter.prototype);
Object.assign(Interface.prototype, {
  setPrompt(prompt) {
    this._prompt = prompt;
  },
  getPrompt() {
    return this._prompt;
  },
  prompt(keepsCursor) {
    this.resume();
    if (!this.terminal) return this._writeToOutput(this._prompt);
    if (!keepsCursor) this.cursor = 0;
    this._refreshLine();
  },
  question(query, ...rest) {
    const callback = rest.pop(),
      signal = rest[0]?.signal,
      lineState = this[state];
    if (this.closed) throw coded(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
    if (signal?.aborted) return;
    if (!lineState.question) {
      const question = (lineState.question = { callback, earlierPrompt: this._prompt });
      signal?.addEventListener('abort', () => {
        if (lineState.question !== question) return;
        lineState.question = undefined;
        this.setPrompt(question.earlierPrompt);
      });
      this.setPrompt(query);
    }
    this.prompt();
  },
  write(data, key) {
    this.resume();
    if (this.terminal) this._ttyWrite(data, key);
    else receive(this, data);
  },
  pause() {
    if (this.paused) return this;
    this.input.pause();
    this.paused = true;
    this.emit('pause');
    return this;
  },
  resume() {
    if (!this.paused) return this;
    this.input.resume();
    this.paused = false;
    this.emit('resume');
    return this;
  },
  close() {
    if (this.closed) return;
    this.pause();
    if (this.terminal) this.input.setRawMode?.(false);
    this.closed = true;
    this.emit('close');
  },
  getCursorPos() {
    return editing().positionAfter(this._prompt + this.line.slice(0, this.cursor), this.output?.columns);
  },
  clearLine() {
    this[state].editor?.startAfresh();
  },
  _writeToOutput(text) {
    this.output?.write(text);
  },
  _refreshLine() {
    this[state].editor?.redraw();
  },
  _ttyWrite(text, key) {
    this[state].editor.press(text, key ?? {});
  },
  [Symbol.asyncIterator]() {
    return (this[state].iterator ??= EventEmitter.on(
      this,
      'line',
      { close: ['close'], highWaterMark: 1024 },
      args => args[0],
    ));
  },
  [Symbol.dispose]() {
    this.close();
  },
});

class PromisingInterface extends Interface {
  question(query, options) {
    return new Promise((resolve, reject) => {
      if (options?.signal) EventEmitter.addAbortListener(options.signal, () => reject(abortError(options.signal)));
      super.question(query, options, resolve);
    });
  }
}

// Makes a function that writes the escape sequence that `sequence` returns.
const writing =
  sequence =>
  (stream, ...args) => {
    const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined,
      text = sequence(...args);
    if (stream && text) return stream.write(text, callback);
    if (callback) process.nextTick(callback, null);
    return true;
  };
const step = (count, back, forward) => (count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forward}` : '');

module.exports = {
  Interface,
  createInterface: (...args) => new Interface(...args),
  promises: { Interface: PromisingInterface, createInterface: (...args) => new PromisingInterface(...args) },
  emitKeypressEvents: (stream, options) => require('internal/keypress').emitKeypressEvents(stream, options),
  cursorTo: writing((x, y) =>
    typeof y === 'number' ? `\x1b[${y + 1};${x + 1}H` : typeof x === 'number' && `\x1b[${x + 1}G`,
  ),
  moveCursor: writing((x, y) => step(x, 'D', 'C') + step(y, 'A', 'B')),
  clearLine: writing(side => `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`),
  clearScreenDown: writing(() => '\x1b[0J'),
};

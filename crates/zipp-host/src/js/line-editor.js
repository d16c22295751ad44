// The editing of a `readline` interface's line with the keys of a terminal.
'use strict';

const { displayWidth } = require('internal/native');
const { cursorTo, moveCursor, clearScreenDown } = require('readline');

// Where the cursor is once the text is written.
function positionAfter(text, columns) {
  const widths = text.split('\n').map(displayWidth),
    maxColumns = columns || Infinity;
  const rows = widths.slice(0, -1).reduce((sum, width) => sum + (Math.ceil(width / maxColumns) || 1), 0);
  return { cols: widths.at(-1) % maxColumns, rows: rows + Math.floor(widths.at(-1) / maxColumns) };
}

// Each motion is what it passes over, before or after the cursor.
const MOTIONS = {
  left: [-1, /[^]$/u],
  right: [1, /^[^]/u],
  home: [-1, /[^]*/],
  end: [1, /[^]*/],
  wordLeft: [-1, /(?:\w+|[^\w\s]+)\s*$/],
  wordRight: [1, /^(?:\s+|\w+|[^\w\s]+)\s*/],
};
const MOVES = {
  left: 'left',
  right: 'right',
  home: 'home',
  end: 'end',
  'C-a': 'home',
  'C-e': 'end',
  'C-b': 'left',
  'C-f': 'right',
  'C-left': 'wordLeft',
  'C-right': 'wordRight',
  'M-b': 'wordLeft',
  'M-f': 'wordRight',
};
const DELETIONS = {
  backspace: 'left',
  delete: 'right',
  'C-d': 'right',
  'C-u': 'home',
  'C-k': 'end',
  'C-w': 'wordLeft',
  'M-backspace': 'wordLeft',
  'M-d': 'wordRight',
};

class LineEditor {
  #owner;
  #submit;
  // The row of the cursor, counting from the prompt's.
  #row = 0;
  #historyIndex = -1;
  #afterReturn = false;

  constructor(owner, submit) {
    this.#owner = owner;
    this.#submit = submit;
  }

  redraw() {
    const owner = this.#owner,
      { output } = owner,
      text = owner._prompt + owner.line;
    const end = positionAfter(text, output?.columns),
      cursor = owner.getCursorPos();
    moveCursor(output, 0, -this.#row);
    cursorTo(output, 0);
    clearScreenDown(output);
    owner._writeToOutput(text);
    if (end.cols === 0) owner._writeToOutput(' ');
    cursorTo(output, cursor.cols);
    moveCursor(output, 0, cursor.rows - end.rows);
    this.#row = cursor.rows;
  }

  startAfresh() {
    const owner = this.#owner;
    owner.cursor = owner.line.length;
    moveCursor(owner.output, 0, owner.getCursorPos().rows - this.#row);
    owner._writeToOutput('\r\n');
    Object.assign(owner, { line: '', cursor: 0 });
    [this.#row, this.#historyIndex] = [0, -1];
  }

  #replace(start, end, text) {
    const owner = this.#owner,
      isAppending = start === owner.line.length && text !== '';
    Object.assign(owner, {
      line: owner.line.slice(0, start) + text + owner.line.slice(end),
      cursor: start + text.length,
    });
    if (isAppending && owner.getCursorPos().rows === this.#row) owner._writeToOutput(text);
    else this.redraw();
  }

  #reach(motion) {
    const { line, cursor } = this.#owner,
      [direction, pattern] = MOTIONS[motion];
    return (
      cursor + direction * (pattern.exec(direction < 0 ? line.slice(0, cursor) : line.slice(cursor))?.[0].length ?? 0)
    );
  }

  #enter() {
    const owner = this.#owner,
      { line, history } = owner;
    if (line.trim() && history[0] !== line && owner.historySize > 0) {
      history.length = Math.min(history.unshift(line), owner.historySize);
      owner.emit('history', history);
    }
    this.startAfresh();
    this.#submit(line);
  }

  #recall(step) {
    const { history, line } = this.#owner;
    this.#historyIndex = Math.max(-1, Math.min(this.#historyIndex + step, history.length - 1));
    this.#replace(0, line.length, history[this.#historyIndex] ?? '');
  }

  #complete() {
    const owner = this.#owner,
      before = owner.line.slice(0, owner.cursor);
    const offer = ([choices, typed]) => {
      let shared = choices[0] ?? '';
      while (!choices.every(choice => choice.startsWith(shared))) shared = shared.slice(0, -1);
      if (shared.length > typed.length) return this.#replace(before.length - typed.length, before.length, shared);
      const width = Math.max(0, ...choices.map(displayWidth)) + 2;
      const columnCount = Math.floor((owner.output?.columns ?? 0) / width) || 1;
      const formatChoice = (choice, index) =>
        (index + 1) % columnCount === 0 || index === choices.length - 1 ? `${choice}\r\n` : choice.padEnd(width);
      if (choices.length > 1) owner._writeToOutput(`\r\n${choices.map(formatChoice).join('')}`);
      this.redraw();
    };
    if (owner.completer.length > 1) return owner.completer(before, (error, found) => error || offer(found));
    const found = owner.completer(before);
    if (found.then) found.then(offer);
    else offer(found);
  }

  press(text, key) {
    const owner = this.#owner,
      chord = `${key.ctrl ? 'C-' : key.meta ? 'M-' : ''}${key.name}`,
      afterReturn = this.#afterReturn;
    this.#afterReturn = chord === 'return';
    if (chord === 'C-c') {
      if (!owner.emit('SIGINT')) owner.close();
    } else if (chord === 'C-d' && owner.line === '') {
      owner.close();
    } else if (chord === 'return' || chord === 'enter') {
      if (chord === 'return' || !afterReturn) this.#enter();
    } else if (MOVES[chord]) {
      owner.cursor = this.#reach(MOVES[chord]);
      this.redraw();
    } else if (DELETIONS[chord]) {
      const other = this.#reach(DELETIONS[chord]);
      this.#replace(Math.min(other, owner.cursor), Math.max(other, owner.cursor), '');
    } else if (['up', 'down', 'C-p', 'C-n'].includes(chord)) {
      this.#recall(chord === 'up' || chord === 'C-p' ? 1 : -1);
    } else if (chord === 'tab' && owner.completer) {
      this.#complete();
    } else if (text && !key.ctrl && !key.meta) {
      `${text}`.split(/\r\n?|\n/).forEach((part, index) => {
        if (index > 0) this.#enter();
        if (part) this.#replace(owner.cursor, owner.cursor, part);
      });
    }
  }
}

module.exports = { LineEditor, positionAfter };

// Decodes the input of a terminal into `keypress` events.
'use strict';
const { StringDecoder } = require('string_decoder');

const ESCAPE = '\x1b';
const DEFAULT_ESCAPE_TIMEOUT = 500;
// One or two escapes and then a control sequence, or at most two escapes and then any character.
const KEY = new RegExp(`${ESCAPE}{1,2}(?:\\[\\[?[\\d;]*[^\\d;[]|O\\d?\\D)|${ESCAPE}{0,2}[^]`, 'gu');
// The start of a key whose rest may be in the next chunk.
const INCOMPLETE_KEY = new RegExp(`${ESCAPE}{1,2}(?:\\[\\[?[\\d;]{0,16}|O\\d?)?$`);
const CHARACTER_NAMES = {
  '\r': 'return',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
  ' ': 'space',
  [ESCAPE]: 'escape',
};

// The codes that xterm, rxvt, PuTTY and the Linux console send for each key.
const CODES_BY_NAME = {
  f1: '[P OP [11~ [[A',
  f2: '[Q OQ [12~ [[B',
  f3: '[R OR [13~ [[C',
  f4: '[S OS [14~ [[D',
  f5: '[15~ [[E',
  f6: '[17~',
  f7: '[18~',
  f8: '[19~',
  f9: '[20~',
  f10: '[21~',
  f11: '[23~',
  f12: '[24~',
  up: '[A OA [a Oa',
  down: '[B OB [b Ob',
  right: '[C OC [c Oc',
  left: '[D OD [d Od',
  clear: '[E OE [e Oe',
  end: '[F OF [4~ [8~ [8$ [8^',
  home: '[H OH [1~ [7~ [7$ [7^',
  insert: '[2~ [2$ [2^',
  delete: '[3~ [3$ [3^',
  pageup: '[5~ [[5~ [5$ [5^',
  pagedown: '[6~ [[6~ [6$ [6^',
  tab: '[Z',
  'paste-start': '[200~',
  'paste-end': '[201~',
};
const NAMES_BY_CODE = new Map(
  Object.entries(CODES_BY_NAME).flatMap(([name, codes]) => codes.split(' ').map(code => [code, name])),
);

function parseControlSequence(sequence, [, prefix, parameters, final]) {
  const numbers = parameters.split(';');
  // A final letter may follow the modifiers alone. Any other final character follows the key's number.
  const hasNumber = '~^$'.includes(final) || numbers[0].length > 1;
  const modifierBits = ((hasNumber ? numbers[1] : numbers.at(-1)) || 1) - 1;
  const code = prefix + (hasNumber ? numbers[0] : '') + final;
  return {
    sequence,
    name: NAMES_BY_CODE.get(code) ?? 'undefined',
    ctrl: Boolean(modifierBits & 4) || /^O[a-e]|\^$/.test(code),
    meta: Boolean(modifierBits & 10),
    shift: Boolean(modifierBits & 1) || /^\[[a-eZ]|\$$/.test(code),
    code,
  };
}

function parseKey(sequence) {
  const meta = sequence[0] === ESCAPE;
  const rest = sequence.replaceAll(ESCAPE, '') || ESCAPE;
  const match = meta && /^(\[\[?|O)([\d;]*)(\D)$/.exec(rest);
  if (match) return parseControlSequence(sequence, match);
  const ctrl = rest < ESCAPE && !CHARACTER_NAMES[rest];
  const letter = ctrl ? String.fromCharCode(rest.charCodeAt(0) + 96) : /^[\da-z]$/i.exec(rest)?.[0];
  return { sequence, name: CHARACTER_NAMES[rest] ?? letter?.toLowerCase(), ctrl, meta, shift: /^[A-Z]$/.test(rest) };
}

const decodedStreams = new WeakSet();

function emitKeypressEvents(stream, { escapeCodeTimeout = DEFAULT_ESCAPE_TIMEOUT } = {}) {
  if (decodedStreams.has(stream)) return;
  const decoder = new StringDecoder();
  let incompleteKey = '';
  let timer;
  const emitKeys = text => {
    for (const sequence of text.match(KEY) ?? [])
      stream.emit('keypress', sequence[0] === ESCAPE ? undefined : sequence, parseKey(sequence));
  };
  const flushEscape = () => {
    incompleteKey = '';
    emitKeys(ESCAPE);
  };
  const receive = chunk => {
    const text = incompleteKey + decoder.write(chunk);
    clearTimeout(timer);
    incompleteKey = text.endsWith(ESCAPE.repeat(3)) ? '' : (INCOMPLETE_KEY.exec(text)?.[0] ?? '');
    if (incompleteKey === ESCAPE) timer = setTimeout(flushEscape, escapeCodeTimeout);
    emitKeys(text.slice(0, text.length - incompleteKey.length));
  };
  const start = type => type === 'keypress' && stream.removeListener('newListener', start).on('data', receive);
  decodedStreams.add(stream.on('newListener', start));
  if (stream.listenerCount('keypress') > 0) start('keypress');
}

module.exports = { emitKeypressEvents };

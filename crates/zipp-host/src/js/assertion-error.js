// `assert.AssertionError`, and the messages that it writes for itself.
'use strict';
const { inspect } = require('util');
const { invalidType } = require('internal/errors');
const { diffSequences } = require('internal/diff');

const HEADINGS = {
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
  strictEqual: 'Expected values to be strictly equal:',
  deepEqual: 'Expected values to be loosely deep-equal:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};
const CONTEXT_LINES = 5;
// The limits of a message whose `diff` option is `simple`.
const MAX_LINE_COUNT = 50;
const MAX_VALUE_LENGTH = 512;
const MAX_INSPECTED_LINE_COUNT = 10;

const isReference = value => Object(value) === value;
function copyWithoutTrace(error) {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(error)), error);
  Object.defineProperty(copy, 'message', { value: error.message });
  if (Object.hasOwn(error, 'cause')) {
    Object.defineProperty(copy, 'cause', {
      value: error.cause instanceof Error && error.cause !== error ? copyWithoutTrace(error.cause) : error.cause,
    });
  }
  return copy;
}

const formatValue = value =>
  inspect(value, {
    compact: false,
    // A URL has no properties of its own to show.
    customInspect: value instanceof URL,
    depth: 1000,
    maxArrayLength: null,
    sorted: true,
    getters: true,
  });

// The lines of both, each marked as shared, only actual (+) or only expected (-). A final comma makes no difference.
function diffLines(actual, expected) {
  const edits = diffSequences(actual, expected, (a, b) => a === b || `${a},` === b || a === `${b},`);
  return edits.map(
    ([operation, line, other]) => `${'- +'[operation + 1]} ${other?.length > line.length ? other : line}`,
  );
}

function truncateLines(lines, keptCount, diff) {
  return (diff === 'full' || lines.length <= MAX_LINE_COUNT ? lines : [...lines.slice(0, keptCount), '...']).join('\n');
}

function describeDifference(actual, expected, operator, message, diff) {
  // The traces of two errors would differ in every comparison.
  if (actual instanceof Error && expected instanceof Error)
    [actual, expected] = [actual, expected].map(copyWithoutTrace);
  const [a, b] = [formatValue(actual), formatValue(expected)],
    areReferences = operator === 'strictEqual' && isReference(actual) && isReference(expected);
  const heading =
    message ?? (areReferences ? 'Expected "actual" to be reference-equal to "expected":' : HEADINGS[operator]);
  if (!a.includes('\n') && !b.includes('\n') && (!isReference(actual) || !isReference(expected))) {
    const quotes = 2 * [actual, expected].filter(value => typeof value === 'string').length;
    if (a.length + b.length - quotes <= 12 && (actual !== 0 || expected !== 0)) return `${heading}\n\n${a} !== ${b}\n`;
    const first =
      quotes === 4 && a.length + b.length <= 80 ? [...a].findIndex((character, index) => character !== b[index]) : 0;
    return `${heading}\n+ actual - expected\n\n+ ${a}\n- ${b}${first >= 3 ? `\n${' '.repeat(first + 2)}^` : ''}\n`;
  }
  if (a === b) {
    const text = truncateLines(a.split('\n'), MAX_LINE_COUNT, diff);
    const skipped = text === a ? '' : '\n... Skipped lines';
    return `${message ?? 'Values have same structure but are not reference-equal:'}${skipped}\n\n${text}${skipped && '}'}\n`;
  }
  const lines = diffLines(a.split('\n'), b.split('\n')).join('\n') + '\n';
  const kept = lines.replace(new RegExp(`^((?:  .*\n){${CONTEXT_LINES}})(?:  .*\n){2,}(  .*\n)`, 'gm'), '$1...\n$2');
  return `${heading}\n+ actual - expected${kept === lines ? '' : '\n... Skipped lines'}\n\n${kept}`;
}

function createMessage({ actual, expected, operator, diff }) {
  const truncate = text =>
    diff !== 'full' && text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH - 3)}...` : text;
  const [a, b] = [actual, expected].map(value => truncate(formatValue(value)));
  if (operator === 'notStrictEqual' || operator === 'notDeepStrictEqual') {
    const isIdentity = operator === 'notStrictEqual' && isReference(actual);
    const heading = isIdentity ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
    const text = truncateLines(formatValue(actual).split('\n'), MAX_LINE_COUNT - 4, diff);
    return text.includes('\n') ? `${heading}\n\n${text}\n` : `${heading}${text.length > 5 ? '\n\n' : ' '}${text}`;
  }
  if (operator === 'deepEqual') return `${HEADINGS[operator]}\n\n${a}\n\nshould loosely deep-equal\n\n${b}`;
  if (operator !== 'notDeepEqual') return `${a} ${operator} ${b}`;
  return a === b
    ? `${HEADINGS[operator]}\n\n${a}`
    : `Expected values not to be loosely deep-equal:\n\n${a}\n\nshould not loosely deep-equal\n\n${b}`;
}

class AssertionError extends Error {
  constructor(options) {
    if (!isReference(options)) throw invalidType('options', 'of type object', options);
    const { actual, expected, operator, stackStartFn, diff = 'simple' } = options,
      message = options.message == null ? undefined : String(options.message);
    const hasDifference = /^(strict|deepStrict|partialDeepStrict)Equal$/.test(operator);
    super(
      hasDifference
        ? describeDifference(actual, expected, operator, message, diff)
        : (message ?? createMessage(options)),
    );
    this.generatedMessage = !message;
    Object.defineProperty(this, 'name', {
      __proto__: null,
      value: 'AssertionError [ERR_ASSERTION]',
      writable: true,
      configurable: true,
    });
    Object.assign(this, { code: 'ERR_ASSERTION', actual, expected, operator, diff });
    Error.captureStackTrace(this, stackStartFn ?? AssertionError);
    // The trace is written now, with the code in its heading.
    void this.stack;
    this.name = 'AssertionError';
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  [inspect.custom](depth, options) {
    const { actual, expected } = this;
    const shorten = value => {
      if (typeof value !== 'string') return value;
      const lines = value.split('\n', MAX_INSPECTED_LINE_COUNT + 1);
      if (lines.length > MAX_INSPECTED_LINE_COUNT) return `${lines.slice(0, -1).join('\n')}\n...`;
      // As in Node, it is the start of a long line that is left out.
      return value.length > MAX_VALUE_LENGTH ? `${value.slice(MAX_VALUE_LENGTH)}...` : value;
    };
    Object.assign(this, { actual: shorten(actual), expected: shorten(expected) });
    try {
      return inspect(this, { ...options, customInspect: false, depth: 0 });
    } finally {
      Object.assign(this, { actual, expected });
    }
  }
}

module.exports = { AssertionError };

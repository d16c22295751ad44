// The `node:test/reporters` module. A formatter is a function from an event to its text.
'use strict';
const { inspect, styleText } = require('util');
const { createUnsupported } = require('internal/validate');

const indentLines = (text, prefix) => text.replace(/^(?=.)/gm, prefix);
const isResult = type => type === 'test:pass' || type === 'test:fail';
const formatLocation = ({ file, line, column }) => `${file}:${line}:${column}`;

function formatSpecResult({ type, data: { name, skip, todo, details } }) {
  const [symbol, color] = skip
    ? ['﹣', 'gray']
    : type === 'test:pass'
      ? ['✔', 'green']
      : todo
        ? ['⚠', 'yellow']
        : ['✖', 'red'];
  const directive = skip ?? todo;
  const reason = typeof directive === 'string' ? directive : skip ? 'SKIP' : 'TODO';
  const duration = styleText('gray', `(${details.duration_ms.toFixed(6)}ms)`);
  return `${styleText(color, `${symbol} ${name}`)} ${duration}${directive ? ` # ${reason}` : ''}\n`;
}

// Returns a formatter that adds the details of each failure after the summary.
function withFailureList(format) {
  const failures = [];
  const formatFailure = event => {
    const { file, details } = event.data;
    const description = inspect(Object.hasOwn(details.error, 'cause') ? details.error.cause : details.error);
    const location = file && formatLocation({ ...event.data, file: require('path').relative('.', file) });
    return `\n${location ? `test at ${location}\n` : ''}${formatSpecResult(event)}${indentLines(description, '  ')}\n`;
  };
  return event => {
    if (event.type === 'test:fail' && event.data.details.error.failureType !== 'subtestsFailed') failures.push(event);
    if (event.type !== 'test:summary' || failures.length === 0) return format(event);
    return `\n${styleText('red', '✖ failing tests:')}\n${failures.splice(0).map(formatFailure).join('')}`;
  };
}

function createSpecFormatter() {
  // The test that has started, and whose heading is printed only if it has a subtest.
  let unprinted;
  return withFailureList(event => {
    const { type, data } = event;
    const indent = '  '.repeat(data.nesting);
    if (type === 'test:diagnostic') return `${indent}${styleText('blue', `ℹ ${data.message}`)}\n`;
    const parent = unprinted;
    unprinted = type === 'test:start' ? data : undefined;
    if (type === 'test:start' && parent) return `${'  '.repeat(parent.nesting)}▶ ${parent.name}\n`;
    return isResult(type) ? indent + formatSpecResult(event) : '';
  });
}

function createDotFormatter() {
  const LINE_LENGTH = 20;
  let count = 0;
  return withFailureList(({ type }) => {
    if (!isResult(type)) return type === 'test:summary' ? '\n' : '';
    return (type === 'test:pass' ? '.' : 'X') + (++count % LINE_LENGTH === 0 ? '\n' : '');
  });
}

const escapeTap = text =>
  `${text}`.replace(/[\\#]/g, '\\$&').replace(/[\n\r]/g, character => inspect(character).slice(1, -1));

function formatYamlField([key, value]) {
  if (typeof value !== 'string')
    return `${key}: ${typeof value === 'object' ? JSON.stringify(inspect(value)) : inspect(value)}\n`;
  return value.includes('\n')
    ? `${key}: |-\n${indentLines(value, '  ')}\n`
    : `${key}: '${value.replaceAll("'", "''")}'\n`;
}

function formatTapResult(type, data) {
  const { name, testNumber, skip, todo, details } = data;
  const { error, duration_ms, type: testType } = details;
  const directive = skip ?? todo;
  const reason = typeof directive === 'string' ? ` ${escapeTap(directive)}` : '';
  const fields = { duration_ms, type: testType };
  if (error) {
    const { code = error.code, expected, actual, operator, stack } = Object(error.cause);
    const frames = `${stack}`.match(/(?<=^\s+at ).*/gm)?.join('\n');
    const location = data.file && formatLocation(data);
    Object.assign(fields, { location, failureType: error.failureType, error: error.message, code });
    Object.assign(fields, { expected, actual, operator, stack: frames });
  }
  const yaml = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(formatYamlField)
    .join('');
  const suffix = directive ? ` # ${skip ? 'SKIP' : 'TODO'}${reason}` : '';
  return `${type === 'test:pass' ? 'ok' : 'not ok'} ${testNumber} - ${escapeTap(name)}${suffix}\n${indentLines(`---\n${yaml}...\n`, '  ')}`;
}

function createTapFormatter() {
  let header = 'TAP version 13\n';
  return ({ type, data }) => {
    let text = isResult(type) ? formatTapResult(type, data) : '';
    if (type === 'test:start') text = `# Subtest: ${escapeTap(data.name)}\n`;
    if (type === 'test:plan') text = `1..${data.count}\n`;
    if (type === 'test:diagnostic') text = `# ${escapeTap(data.message)}\n`;
    text = header + indentLines(text, '    '.repeat(data.nesting));
    header = '';
    return text;
  };
}

const FORMATTERS = { dot: createDotFormatter, spec: createSpecFormatter, tap: createTapFormatter };
const createFormatter = name => FORMATTERS[name]();

async function* formatEvents(name, events) {
  const format = createFormatter(name);
  for await (const event of events) yield format(event);
}

module.exports = {
  dot: events => formatEvents('dot', events),
  tap: events => formatEvents('tap', events),
  spec: function spec() {
    const format = createFormatter('spec');
    const transform = (event, _, callback) => callback(null, format(event));
    return new (require('stream').Transform)({ writableObjectMode: true, transform });
  },
  junit: createUnsupported('the junit reporter'),
  lcov: createUnsupported('the lcov reporter'),
};
Object.defineProperty(module.exports, 'createFormatter', { value: createFormatter });

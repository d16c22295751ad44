// What a console that writes to streams needs of the host. `zipp_console::Host` describes these functions.
'use strict';
const { coded } = require('internal/errors');
const { checkArray, checkInteger, checkObject, checkOneOf } = require('internal/validate');

const MAX_GROUP_INDENTATION = 1000;

function checkStream(stream, name) {
  if (typeof stream?.write === 'function') return stream;
  throw coded(TypeError, 'ERR_CONSOLE_WRITABLE_STREAM', `Console expects a writable stream instance for ${name}`);
}

function parseOptions(first, second, third) {
  const options =
    !first || typeof first.write === 'function' ? { stdout: first, stderr: second, ignoreErrors: third } : first;
  const {
    stdout,
    stderr = stdout,
    ignoreErrors = true,
    colorMode = 'auto',
    inspectOptions,
    groupIndentation,
  } = options;
  const streams = [checkStream(stdout, 'stdout'), checkStream(stderr, 'stderr')];
  checkOneOf(colorMode, 'colorMode', ['auto', true, false]);
  if (groupIndentation !== undefined) checkInteger(groupIndentation, 'groupIndentation', 0, MAX_GROUP_INDENTATION);
  if (inspectOptions !== undefined) checkObject(inspectOptions, 'options.inspectOptions');
  const parsed = { ignoreErrors, colorMode, inspectOptions, groupIndentation };
  if (options.colorMode !== undefined && streams.some(stream => getOverrides(parsed, stream)?.colors !== undefined)) {
    const message = 'Option "options.inspectOptions.color" cannot be used in combination with option "colorMode"';
    throw coded(TypeError, 'ERR_INCOMPATIBLE_OPTION_PAIR', message);
  }
  return [...streams, parsed];
}

const getOverrides = ({ inspectOptions }, stream) =>
  inspectOptions instanceof Map ? inspectOptions.get(stream) : inspectOptions;

function getInspectOptions(options = {}, stream) {
  const { colorMode = 'auto' } = options;
  const colors = colorMode === 'auto' ? stream.isTTY && (stream.getColorDepth?.() ?? Infinity) > 2 : colorMode;
  return { ...(colors && { colors: true }), ...getOverrides(options, stream) };
}

function ignoreError() {}

// Each stream's callback for writes, which keeps the `error` event of a failed one from being unhandled.
const callbacksByStream = new WeakMap();

function write(stream, text, options) {
  if (options?.ignoreErrors === false) return void stream.write(text);
  if (!callbacksByStream.has(stream)) {
    callbacksByStream.set(stream, error => {
      if (error && !stream._writableState?.errorEmitted && stream.listenerCount?.('error') === 0)
        stream.once('error', ignoreError);
    });
  }
  try {
    stream.once?.('error', ignoreError);
    stream.write(text, callbacksByStream.get(stream));
  } catch (error) {
    if (error instanceof RangeError && error.message === 'Maximum call stack size exceeded') throw error;
  } finally {
    stream.removeListener?.('error', ignoreError);
  }
}

module.exports = {
  parseOptions,
  getInspectOptions,
  write,
  getStream: index => (index === 0 ? process.stdout : process.stderr),
  checkColumns: columns => checkArray(columns, 'properties'),
  clear(stream = process.stdout) {
    if (stream.isTTY && process.env.TERM !== 'dumb') stream.write('\x1b[1;1H\x1b[0J');
  },
};

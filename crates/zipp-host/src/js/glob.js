// `fs.glob` and `path.matchesGlob`. A pattern has braces, `**`, and in each segment `*`, `?`, `[…]` and `+(a|b)` groups.
'use strict';
const fs = require('fs');
const { basename, dirname, join, resolve } = require('path');
const { toPathString } = require('internal/native');
const { invalidType } = require('internal/errors');
const { checkFunction, checkObject, checkString } = require('internal/validate');

const GLOBSTAR = Symbol('**');
const POSIX_CLASSES = {
  alnum: '\\p{L}\\p{Nl}\\p{Nd}',
  alpha: '\\p{L}\\p{Nl}',
  blank: '\\p{Zs}\\t',
  digit: '\\p{Nd}',
  lower: '\\p{Ll}',
  punct: '\\p{P}',
  space: '\\s',
  upper: '\\p{Lu}',
  word: '\\p{L}\\p{Nl}\\p{Nd}\\p{Pc}',
  xdigit: 'A-Fa-f0-9',
};

// Returns the items of `first..last[..step]`, where the bounds are integers or letters.
function expandSequence(body) {
  const match = /^(?:(-?\d+)\.\.(-?\d+)|([a-z])\.\.([a-z]))(?:\.\.-?(\d+))?$/i.exec(body);
  if (!match) return undefined;
  const isAlphabetic = match[3] !== undefined;
  const [first, last] = isAlphabetic ? [match[3].charCodeAt(0), match[4].charCodeAt(0)] : [+match[1], +match[2]];
  const step = (+match[5] || 1) * (first <= last ? 1 : -1);
  const width = /(^|\.\.)0\d/.test(body) ? Math.max(match[1].length, match[2].length) : 0;
  const format = number => (isAlphabetic ? String.fromCharCode(number) : `${number}`.padStart(width, '0'));
  return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => format(first + index * step));
}

function expandBraces(pattern) {
  for (const group of pattern.matchAll(/(?<!\\)\{([^{}]*)\}/g)) {
    const choices = group[1].includes(',') ? group[1].split(',') : expandSequence(group[1]);
    if (!choices) continue;
    const prefix = pattern.slice(0, group.index);
    const suffix = pattern.slice(group.index + group[0].length);
    return choices.flatMap(choice => expandBraces(prefix + choice + suffix));
  }
  return [pattern];
}

function translateClass(text) {
  const isNegated = '!^'.includes(text[1]);
  const translate = (token, name) => POSIX_CLASSES[name] ?? (token === '-' ? token : RegExp.escape(token.at(-1)));
  const source = `[${isNegated ? '^' : ''}${text.slice(isNegated ? 2 : 1, -1).replace(/\[:(\w+):\]|\\?[^]/gu, translate)}]`;
  try {
    return new RegExp(source, 'u').source;
  } catch {
    // A reversed range matches nothing.
    return '[]';
  }
}

// Returns the regular expression source for `tokens`. `following` is the source of what must match after them.
function translateTokens(tokens, following) {
  if (tokens.length === 0) return '';
  const [token] = tokens;
  if (/^[?*+@!]\($/.test(token)) {
    const alternatives = [[]];
    for (let index = 1, depth = 1; index < tokens.length; index++) {
      depth += /^[?*+@!]\($/.test(tokens[index]) - (tokens[index] === ')');
      if (depth === 0) {
        const rest = translateTokens(tokens.slice(index + 1), following);
        const group = `(?:${alternatives.map(items => translateTokens(items, rest + following)).join('|')})`;
        if (token === '!(') return `(?!${group}${rest}${following}$).*?${rest}`;
        return group + token[0].replace('@', '') + rest;
      }
      if (depth === 1 && tokens[index] === '|') alternatives.push([]);
      else alternatives.at(-1).push(tokens[index]);
    }
    return translateTokens([...token, ...tokens.slice(1)], following);
  }
  const literal = () => (token.length > 2 ? translateClass(token) : RegExp.escape(token.replace(/^\\(?=.)/su, '')));
  return ({ '*': '.*', '?': '.' }[token] ?? literal()) + translateTokens(tokens.slice(1), following);
}

// Returns `GLOBSTAR`, a literal name, or a regular expression. A wildcard does not match a leading dot.
function parseSegment(segment) {
  if (segment === '**') return GLOBSTAR;
  if (!/[*?[\\]|[+@!]\(/.test(segment)) return segment;
  const tokens = segment.replace(/\*+(?=\*)/g, '').match(/[?*+@!]\(|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|\\?[^]/gu);
  const allowsDot = /^(\.|\[\.\]|[?*+@]\((.*\|)?\.)/.test(segment);
  return new RegExp(`^${allowsDot ? '' : '(?!\\.)'}(?=.)${translateTokens(tokens, '')}$`, 'su');
}

// A trailing slash becomes a final empty segment, which only a directory matches.
const parsePattern = pattern => expandBraces(pattern).map(choice => choice.split(/\/+/).map(parseSegment));

function matchSegments(names, segments, nameIndex = 0, segmentIndex = 0) {
  const name = names[nameIndex];
  const segment = segments[segmentIndex];
  if (segment === undefined) return name === undefined || (name === '' && nameIndex === names.length - 1);
  if (name === undefined) return false;
  const isLast = segmentIndex === segments.length - 1;
  if (segment === GLOBSTAR) {
    if (isLast) return names.slice(nameIndex).every(rest => !rest.startsWith('.'));
    if (matchSegments(names, segments, nameIndex, segmentIndex + 1)) return true;
    return !name.startsWith('.') && matchSegments(names, segments, nameIndex + 1, segmentIndex);
  }
  const isMatch = typeof segment === 'string' ? segment === name : segment.test(name);
  return isMatch && matchSegments(names, segments, nameIndex + 1, segmentIndex + 1);
}

function matchesGlob(path, pattern) {
  const names = checkString(path, 'path').split(/\/+/);
  return parsePattern(checkString(pattern, 'pattern')).some(segments => matchSegments(names, segments));
}

// Returns undefined if the operation fails, since a path that cannot be read is not a match.
function tryOperation(operation, ...args) {
  try {
    return operation(...args);
  } catch (error) {
    if (!error.syscall) throw error;
  }
}

class GlobWalker {
  #cwd;
  #withFileTypes;
  #followsSymlinks;
  #isExcluded = () => false;
  #matches = new Set();
  #queued = [];

  constructor(options = {}) {
    const { cwd = '.', exclude, withFileTypes, followSymlinks } = checkObject(options, 'options');
    this.#cwd = toPathString(cwd, 'options.cwd');
    this.#withFileTypes = withFileTypes;
    this.#followsSymlinks = followSymlinks;
    if (Array.isArray(exclude)) {
      const excluded = exclude.flatMap((pattern, index) =>
        parsePattern(resolve(this.#cwd, checkString(pattern, `options.exclude[${index}]`))),
      );
      this.#isExcluded = (path, isDirectory) => {
        const names = `${resolve(this.#cwd, path)}${isDirectory ? '/' : ''}`.split('/');
        return excluded.some(segments => matchSegments(names, segments));
      };
    } else if (typeof exclude === 'function') this.#isExcluded = path => exclude(this.#describe(path));
    else if (exclude != null) throw invalidType('options.exclude', 'of type function or an instance of Array', exclude);
  }

  #describe(path) {
    if (!this.#withFileTypes) return path;
    const absolutePath = resolve(this.#cwd, path);
    const entry = Object.assign(new fs.Dirent(), { name: basename(absolutePath), parentPath: dirname(absolutePath) });
    return Object.defineProperty(entry, 'mode', { value: fs.lstatSync(absolutePath).mode });
  }

  // Queues a visit. The paths that one visit queues are visited in order, before those that were already waiting.
  #enqueue(...args) {
    this.#queued.push(args);
  }

  // `entry` is the `Dirent` or the `lstat` result of `path`. `ancestors` has the real paths of followed links.
  #visit(path, entry, segments, ancestors = []) {
    if (!entry) return;
    const absolutePath = resolve(this.#cwd, path);
    const isDirectory = (entry.isSymbolicLink() ? tryOperation(fs.statSync, absolutePath) : entry)?.isDirectory();
    if (path !== '.' && this.#isExcluded(path, isDirectory)) return;
    const [segment, ...rest] = segments;
    if (segment === undefined || (segment === '' && isDirectory)) return void this.#matches.add(path);
    if (!isDirectory) return;
    if (typeof segment === 'string') {
      const child = join(path, segment);
      return this.#enqueue(child, tryOperation(fs.lstatSync, resolve(this.#cwd, child)), rest, ancestors);
    }
    if (segment === GLOBSTAR) this.#enqueue(path, entry, rest, ancestors);
    for (const child of tryOperation(fs.readdirSync, absolutePath, { withFileTypes: true }) ?? []) {
      const childPath = join(path, child.name);
      if (segment !== GLOBSTAR) {
        if (segment.test(child.name)) this.#enqueue(childPath, child, rest, ancestors);
      } else if (child.name.startsWith('.')) continue;
      else if (child.isDirectory()) this.#enqueue(childPath, child, segments, ancestors);
      else {
        this.#enqueue(childPath, child, rest, ancestors);
        if (!this.#followsSymlinks || !child.isSymbolicLink()) continue;
        const realPaths = [...ancestors, fs.realpathSync(absolutePath)];
        const target = tryOperation(fs.realpathSync, join(absolutePath, child.name));
        const isCycle = realPaths.some(realPath => `${realPath}/`.startsWith(`${target}/`));
        if (!isCycle) this.#enqueue(childPath, child, segments, realPaths);
      }
    }
  }

  // Yields after each visit, and returns the matches.
  *search(patterns) {
    for (const pattern of Array.isArray(patterns) ? patterns : [patterns]) {
      for (const segments of parsePattern(checkString(pattern, 'patterns'))) {
        const root = segments[0] === '' ? '/' : '.';
        const rootStats = tryOperation(fs.statSync, resolve(this.#cwd, root));
        if (pattern) this.#enqueue(root, rootStats, root === '/' ? segments.slice(1) : segments);
      }
    }
    for (const pending = []; pending.length + this.#queued.length > 0; yield) {
      while (this.#queued.length > 0) pending.push(this.#queued.pop());
      this.#visit(...pending.pop());
    }
    return Array.from(this.#matches, path => this.#describe(path));
  }
}

function globSync(patterns, options) {
  for (const steps = new GlobWalker(options).search(patterns); ;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

const searchAsync = async (patterns, options) =>
  require('internal/fs-copy').runInSlices(new GlobWalker(options).search(patterns));

function glob(patterns, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  checkFunction(callback, 'cb');
  searchAsync(patterns, options).then(
    matches => setImmediate(callback, null, matches),
    error => setImmediate(callback, error),
  );
}

async function* globAsync(patterns, options) {
  yield* await searchAsync(patterns, options);
}

const matchesWindowsGlob = (path, pattern) =>
  matchesGlob(checkString(path, 'path').replaceAll('\\', '/'), checkString(pattern, 'pattern').replaceAll('\\', '/'));

module.exports = { matchesGlob, matchesWindowsGlob, globSync, glob, globAsync };

// `fs.cp` in its three forms. The traversal is one generator, which yields the result of each filter call and of each
// file's copy, so that the asynchronous forms can await it.
'use strict';
const fs = require('fs');
const { dirname, isAbsolute, join, resolve } = require('path');
const { coded, checkFunction, invalidType } = require('internal/errors');
const { checkCopyMode, now, toPathString } = require('internal/native');

const BOOLEAN_DEFAULTS = {
  dereference: false,
  errorOnExist: false,
  force: true,
  preserveTimestamps: false,
  recursive: false,
  verbatimSymlinks: false,
};

function parseOptions(options = {}) {
  if (typeof options !== 'object' || options === null) throw invalidType('options', 'of type object', options);
  options = { ...BOOLEAN_DEFAULTS, ...options };
  for (const name in BOOLEAN_DEFAULTS) {
    if (typeof options[name] !== 'boolean') throw invalidType(`options.${name}`, 'of type boolean', options[name]);
  }
  options.mode = checkCopyMode(options.mode);
  if (options.dereference && options.verbatimSymlinks) {
    const message = 'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw coded(TypeError, 'ERR_INCOMPATIBLE_OPTION_PAIR', message);
  }
  if (options.filter !== undefined) checkFunction(options.filter, 'options.filter');
  return options;
}

const createError = (code, description, path) =>
  Object.assign(coded(Error, code, `${description}: ${path}`), { syscall: 'cp', path });

const OPTIONAL_STAT = { bigint: true, throwIfNoEntry: false };
const isSameInode = (first, second) => second !== undefined && first.ino === second.ino && first.dev === second.dev;
const isWithin = (directory, path) => join(resolve(path), '/').startsWith(join(resolve(directory), '/'));

// Throws if a directory that contains `destination`, after symbolic links are resolved, is the source directory.
function checkAncestors(sourceStats, destination) {
  let ancestor = dirname(destination);
  while (!fs.existsSync(ancestor) && ancestor !== dirname(ancestor)) ancestor = dirname(ancestor);
  for (ancestor = fs.realpathSync(ancestor); ; ancestor = dirname(ancestor)) {
    if (isSameInode(sourceStats, fs.statSync(ancestor, OPTIONAL_STAT))) {
      throw createError('ERR_FS_CP_EINVAL', 'Cannot copy a directory to a subdirectory of itself', destination);
    }
    if (ancestor === '/') return;
  }
}

function* copyFile(source, destination, destinationStats, options) {
  if (destinationStats) {
    if (!options.force) {
      if (options.errorOnExist) throw createError('ERR_FS_CP_EEXIST', 'Target already exists', destination);
      return;
    }
    // Other links to the destination's inode keep their contents.
    fs.unlinkSync(destination);
  }
  yield options.copyContents(source, destination, options.mode);
  if (!options.preserveTimestamps) return;
  const { atime, mtime } = fs.statSync(source);
  fs.utimesSync(destination, atime, mtime);
}

function copySymbolicLink(source, destination, destinationStats, options) {
  let target = fs.readlinkSync(source);
  if (!options.verbatimSymlinks && !isAbsolute(target)) target = resolve(dirname(source), target);
  // Only a link is replaced. For any other existing destination, `symlinkSync` throws EEXIST.
  if (destinationStats?.isSymbolicLink()) {
    if (!options.force) {
      if (options.errorOnExist) throw createError('ERR_FS_CP_EEXIST', 'Target already exists', destination);
      return;
    }
    if (fs.statSync(source, OPTIONAL_STAT)?.isDirectory()) {
      const oldTarget = resolve(dirname(destination), fs.readlinkSync(destination));
      if (isWithin(target, oldTarget)) {
        throw createError('ERR_FS_CP_EINVAL', `Cannot copy ${target} to a subdirectory of itself`, destination);
      }
      if (isWithin(oldTarget, target)) {
        throw createError('ERR_FS_CP_SYMLINK_TO_SUBDIRECTORY', `Cannot overwrite ${oldTarget}`, destination);
      }
    }
    fs.unlinkSync(destination);
  }
  fs.symlinkSync(target, destination);
}

function* copyEntry(source, destination, options, isRoot) {
  if (options.filter && !(yield options.filter(source, destination))) return;
  const getStats = options.dereference ? fs.statSync : fs.lstatSync;
  const sourceStats = getStats(source, { bigint: true });
  const destinationStats = getStats(destination, OPTIONAL_STAT);
  if (isSameInode(sourceStats, destinationStats)) {
    throw createError('ERR_FS_CP_EINVAL', 'src and dest cannot be the same', destination);
  }
  const isDirectory = sourceStats.isDirectory();
  if (destinationStats && isDirectory !== destinationStats.isDirectory()) {
    throw isDirectory
      ? createError(
          'ERR_FS_CP_DIR_TO_NON_DIR',
          `Cannot overwrite non-directory ${destination} with directory ${source}`,
          destination,
        )
      : createError('ERR_FS_CP_NON_DIR_TO_DIR', 'Cannot overwrite directory with non-directory', destination);
  }
  if (isDirectory && (isRoot || options.dereference)) checkAncestors(sourceStats, destination);
  if (isDirectory && !options.recursive) {
    throw createError('ERR_FS_EISDIR', 'Recursive option not enabled, cannot copy a directory', source);
  }
  if (sourceStats.isSocket()) throw createError('ERR_FS_CP_SOCKET', 'Cannot copy a socket file', destination);
  if (sourceStats.isFIFO()) throw createError('ERR_FS_CP_FIFO_PIPE', 'Cannot copy a FIFO pipe', destination);
  if (isRoot) fs.mkdirSync(dirname(destination), { recursive: true });

  if (sourceStats.isSymbolicLink()) return copySymbolicLink(source, destination, destinationStats, options);
  if (!isDirectory) return yield* copyFile(source, destination, destinationStats, options);
  if (destinationStats && options.errorOnExist && !options.force && options.copyContents !== fs.copyFileSync) {
    throw createError('ERR_FS_CP_EEXIST', 'Target already exists', destination);
  }
  if (!destinationStats) fs.mkdirSync(destination);
  for (const name of fs.readdirSync(source)) {
    yield* copyEntry(join(source, name), join(destination, name), options, false);
  }
  if (!destinationStats) fs.chmodSync(destination, Number(sourceStats.mode));
}

function startCopy(source, destination, options, copyContents = fs.promises.copyFile) {
  options = { ...parseOptions(options), copyContents };
  return copyEntry(toPathString(source, 'src'), toPathString(destination, 'dest'), options, true);
}

function cpSync(source, destination, options) {
  const traversal = startCopy(source, destination, options, fs.copyFileSync);
  for (let step = traversal.next(); !step.done; step = traversal.next(step.value)) {
    if (step.value instanceof Promise) {
      const message = 'Expected boolean to be returned from the "filter" function but got an instance of Promise.';
      throw coded(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
    }
  }
}

// Runs a generator, awaiting what it yields, and lets the event loop run about once a millisecond.
async function runInSlices(steps) {
  for (let step, sliceEnd = 0; ;) {
    // A yielded promise needs its handler before the event loop runs.
    const result = typeof step?.value?.then === 'function' ? await step.value : step?.value;
    if (now() >= sliceEnd) sliceEnd = await new Promise(setImmediate).then(() => now() + 1);
    step = steps.next(result);
    if (step.done) return step.value;
  }
}

function cp(source, destination, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  checkFunction(callback, 'cb');
  runInSlices(startCopy(source, destination, options)).then(
    () => process.nextTick(callback, null),
    error => process.nextTick(callback, error),
  );
}

const cpPromise = async (source, destination, options) => runInSlices(startCopy(source, destination, options));

module.exports = { cp, cpSync, cpPromise, runInSlices };

// The shortest edit script between two sequences, by Myers's algorithm, for `util.diff` and assertion messages.
'use strict';
const { checkString } = require('internal/validate');

// Past this many edits, the rest of each sequence is reported as different, since the trace grows quadratically.
const MAX_EDIT_COUNT = 4000;

// Returns `[operation, item]` pairs, where the operation is 1 if only `actual` has the item, -1 if only `expected` does.
function diffSequences(actual, expected, isSame = (first, second) => first === second) {
  // `trace[d][k + d]` is the furthest index in `actual` on diagonal `k` after `d` edits.
  const trace = [];
  const followsInsertion = (previous, diagonal, count) =>
    diagonal === -count || (diagonal !== count && previous[diagonal + count - 2] < previous[diagonal + count]);
  for (let count = 0; count <= MAX_EDIT_COUNT; count++) {
    const previous = trace.at(-1) ?? [0];
    const furthest = new Int32Array(2 * count + 1);
    trace.push(furthest);
    for (let diagonal = -count; diagonal <= count; diagonal += 2) {
      let index = followsInsertion(previous, diagonal, count)
        ? previous[diagonal + count]
        : previous[diagonal + count - 2] + 1;
      while (
        index < actual.length &&
        index - diagonal < expected.length &&
        isSame(actual[index], expected[index - diagonal])
      )
        index++;
      furthest[diagonal + count] = index;
      if (index >= actual.length && index - diagonal >= expected.length) return listEdits();
    }
  }
  return [...actual.map(item => [1, item]), ...expected.map(item => [-1, item])];

  function listEdits() {
    const edits = [];
    let index = actual.length;
    let diagonal = actual.length - expected.length;
    for (let count = trace.length - 1; count >= 0; count--) {
      const previous = trace[count - 1] ?? [0];
      const isInsertion = followsInsertion(previous, diagonal, count);
      const start = isInsertion ? previous[diagonal + count] : previous[diagonal + count - 2] + 1;
      for (; index > start; index--) edits.push([0, actual[index - 1], expected[index - 1 - diagonal]]);
      if (count > 0) edits.push(isInsertion ? [-1, expected[index - diagonal++ - 1]] : [1, actual[--index]]);
      if (!isInsertion) diagonal--;
    }
    return edits.reverse();
  }
}

function toSequence(value, name) {
  if (!Array.isArray(value)) return checkString(value, name).split('');
  return value.map((item, index) => checkString(item, `${name}[${index}]`));
}

function diff(actual, expected) {
  if (actual === expected) return [];
  return diffSequences(toSequence(actual, 'actual'), toSequence(expected, 'expected')).map(edit => edit.slice(0, 2));
}

module.exports = { diff, diffSequences };

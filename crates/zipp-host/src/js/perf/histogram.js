// `createHistogram` and `monitorEventLoopDelay`. A value is counted in a bucket that keeps its leading bits.
'use strict';
const { now } = require('internal/native');
const { invalidType, outOfRange } = require('internal/errors');
const { checkInteger, checkNumber, checkObject } = require('internal/validate');
const { checkConstructorKey, kConstructorKey } = require('internal/perf/timeline');

// The `min` of an empty histogram, as in Node.
const EMPTY_MINIMUM = 2 ** 63;

let recordValue;
let addHistogram;

class Histogram {
  #countsByValue = new Map();
  #exceeds = 0;
  #highest;
  #significantBits;

  constructor(key, highest = Number.MAX_SAFE_INTEGER, figures = 3) {
    checkConstructorKey(key);
    this.#highest = highest;
    this.#significantBits = Math.ceil(Math.log2(2 * 10 ** figures));
  }

  static {
    recordValue = (histogram, value, count = 1) => {
      if (value > histogram.#highest) return void (histogram.#exceeds += count);
      const bucketSize = 2 ** Math.max(Math.floor(Math.log2(value)) + 1 - histogram.#significantBits, 0);
      const bucket = value - (value % bucketSize);
      histogram.#countsByValue.set(bucket, (histogram.#countsByValue.get(bucket) ?? 0) + count);
    };
    addHistogram = (histogram, other) => {
      for (const [value, count] of Array.from(other.#countsByValue)) recordValue(histogram, value, count);
      histogram.#exceeds += other.#exceeds;
    };
    for (const name of ['count', 'exceeds', 'max', 'min']) {
      const get = function () {
        return this[name] === EMPTY_MINIMUM ? BigInt(EMPTY_MINIMUM) - 1n : BigInt(this[name]);
      };
      Object.defineProperty(this.prototype, `${name}BigInt`, { get, configurable: true });
    }
  }

  #sum(getTerm) {
    return this.#countsByValue.entries().reduce((sum, [value, count]) => sum + getTerm(value) * count, 0);
  }

  get count() {
    return this.#sum(() => 1);
  }

  get exceeds() {
    return this.#exceeds;
  }

  get min() {
    return this.#countsByValue.keys().reduce((min, value) => Math.min(min, value), EMPTY_MINIMUM);
  }

  get max() {
    return this.#countsByValue.keys().reduce((max, value) => Math.max(max, value), 0);
  }

  get mean() {
    return this.#sum(value => value) / this.count;
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this.#sum(value => (value - mean) ** 2) / this.count);
  }

  percentile(percentile) {
    if (!(checkNumber(percentile, 'percentile') > 0 && percentile <= 100)) {
      throw outOfRange('percentile', '> 0 && <= 100', percentile);
    }
    let remainingCount = Math.max(Math.round((percentile / 100) * this.count), 1);
    const sorted = [...this.#countsByValue].sort((first, second) => first[0] - second[0]);
    return sorted.find(([, count]) => (remainingCount -= count) <= 0)?.[0] ?? 0;
  }

  percentileBigInt(percentile) {
    return BigInt(this.percentile(percentile));
  }

  // Each key halves the distance to 100, until the value is the maximum.
  get percentiles() {
    const { count, min, max } = this;
    const valuesByPercentile = new Map(count > 0 ? [[0, min]] : []);
    for (let distance = 50, value = min; value < max; distance /= 2) {
      valuesByPercentile.set(100 - distance, (value = this.percentile(100 - distance)));
    }
    return valuesByPercentile.set(100, max);
  }

  get percentilesBigInt() {
    return new Map(this.percentiles.entries().map(([percentile, value]) => [percentile, BigInt(value)]));
  }

  reset() {
    this.#countsByValue.clear();
    this.#exceeds = 0;
  }

  toJSON() {
    const { count, min, max, mean, exceeds, stddev } = this;
    return { count, min, max, mean, exceeds, stddev, percentiles: Object.fromEntries(this.percentiles) };
  }
}

const toInteger = (value, name, min) => checkInteger(typeof value === 'bigint' ? Number(value) : value, name, min);

class RecordableHistogram extends Histogram {
  #previousTime;

  record(value) {
    recordValue(this, toInteger(value, 'val', 1));
  }

  recordDelta() {
    const time = now();
    if (this.#previousTime !== undefined) recordValue(this, Math.ceil((time - this.#previousTime) * 1e6));
    this.#previousTime = time;
  }

  add(other) {
    if (!(other instanceof RecordableHistogram))
      throw invalidType('other', 'an instance of RecordableHistogram', other);
    addHistogram(this, other);
  }
}

class IntervalHistogram extends Histogram {
  #resolution;
  #timer;

  constructor(key, resolution) {
    super(key);
    this.#resolution = resolution;
  }

  enable() {
    if (this.#timer) return false;
    let previousTime = now();
    const sample = () => {
      const time = now();
      recordValue(this, Math.ceil((time - previousTime) * 1e6));
      previousTime = time;
    };
    this.#timer = setInterval(sample, this.#resolution).unref();
    return true;
  }

  disable() {
    const wasEnabled = Boolean(this.#timer);
    clearInterval(this.#timer);
    this.#timer = undefined;
    return wasEnabled;
  }

  [Symbol.dispose]() {
    this.disable();
  }
}

module.exports = {
  RecordableHistogram,
  createHistogram(options = {}) {
    const { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3 } = checkObject(options, 'options');
    const maximum = toInteger(highest, 'options.highest', 2 * toInteger(lowest, 'options.lowest', 1));
    return new RecordableHistogram(kConstructorKey, maximum, checkInteger(figures, 'options.figures', 1, 5));
  },
  monitorEventLoopDelay(options = {}) {
    const { resolution = 10 } = checkObject(options, 'options');
    return new IntervalHistogram(kConstructorKey, checkInteger(resolution, 'options.resolution', 1));
  },
};

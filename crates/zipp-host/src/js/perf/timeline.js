// Performance entries, and the observers that receive them.
'use strict';
const { now } = require('internal/native');
const { coded, invalidType, invalidValue } = require('internal/errors');
const { checkArray, checkFunction, checkNumber, checkObject, missingArguments } = require('internal/validate');
const { describe } = require('internal/web');

const kConstructorKey = Symbol('kConstructorKey');
const ENTRY_FIELDS = ['name', 'entryType', 'startTime', 'duration'];

function checkConstructorKey(key) {
  if (key !== kConstructorKey) throw coded(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
}

let getFields;

class PerformanceEntry {
  #fields;

  constructor(key, fields) {
    checkConstructorKey(key);
    this.#fields = fields;
  }

  static {
    getFields = entry => entry.#fields;
  }

  toJSON() {
    return { ...this.#fields };
  }
}

function defineFields(type, ...names) {
  for (const name of names) {
    const get = function () {
      return getFields(this)[name];
    };
    Object.defineProperty(type.prototype, name, { get, enumerable: true, configurable: true });
  }
  describe(type, ...new Set([...ENTRY_FIELDS, ...names]));
}

function checkTimestamp(value, name) {
  if (checkNumber(value, name) >= 0) return value;
  throw coded(TypeError, 'ERR_PERFORMANCE_INVALID_TIMESTAMP', `${value} is not a valid timestamp`);
}

const cloneDetail = detail => (detail == null ? null : structuredClone(detail));

class PerformanceMark extends PerformanceEntry {
  constructor(name, options) {
    if (arguments.length === 0) throw missingArguments('name');
    const { startTime, detail } = checkObject(options ?? {}, 'options');
    const fields = { name: `${name}`, entryType: 'mark', startTime: checkTimestamp(startTime ?? now(), 'startTime') };
    super(kConstructorKey, { ...fields, duration: 0, detail: cloneDetail(detail) });
  }
}

class PerformanceMeasure extends PerformanceEntry {}
class PerformanceNodeEntry extends PerformanceEntry {}
class PerformanceResourceTiming extends PerformanceEntry {}

const RESOURCE_FIELDS =
  `initiatorType nextHopProtocol workerStart redirectStart redirectEnd fetchStart domainLookupStart
  domainLookupEnd connectStart connectEnd secureConnectionStart requestStart responseStart responseEnd transferSize
  encodedBodySize decodedBodySize deliveryType responseStatus`.split(/\s+/);

defineFields(PerformanceEntry, ...ENTRY_FIELDS);
for (const type of [PerformanceMark, PerformanceMeasure, PerformanceNodeEntry]) defineFields(type, 'detail');
defineFields(PerformanceResourceTiming, ...RESOURCE_FIELDS);

// The entries that `performance` keeps, by type.
const buffers = { __proto__: null, mark: [], measure: [], resource: [] };

// Returns the three query methods for the entries that `listEntries(receiver)` returns.
const createQueryMethods = listEntries => ({
  getEntries() {
    return listEntries(this).toSorted((first, second) => first.startTime - second.startTime);
  },
  getEntriesByType(type) {
    if (arguments.length === 0) throw missingArguments('type');
    return this.getEntries().filter(entry => entry.entryType === `${type}`);
  },
  getEntriesByName(name, type = undefined) {
    if (arguments.length === 0) throw missingArguments('name');
    return (type === undefined ? this.getEntries() : this.getEntriesByType(type)).filter(
      entry => entry.name === `${name}`,
    );
  },
});

class PerformanceObserverEntryList {
  #entries;

  constructor(key, entries) {
    checkConstructorKey(key);
    this.#entries = entries;
  }

  static {
    Object.assign(
      this.prototype,
      createQueryMethods(list => list.#entries),
    );
  }
}

const observers = new Set();
let notifyObservers;

class PerformanceObserver {
  static supportedEntryTypes = Object.freeze(['function', 'mark', 'measure', 'resource']);
  #types = new Set();
  #records = [];
  #callback;

  constructor(callback) {
    this.#callback = checkFunction(callback, 'callback');
  }

  static {
    notifyObservers = entry => observers.forEach(observer => observer.#receive(entry));
  }

  #receive(entry) {
    if (!this.#types.has(entry.entryType) || this.#records.push(entry) > 1) return;
    setImmediate(() => {
      const records = this.takeRecords();
      if (records.length > 0) this.#callback(new PerformanceObserverEntryList(kConstructorKey, records), this);
    });
  }

  observe(options = {}) {
    const { entryTypes, type, buffered } = checkObject(options, 'options');
    if (entryTypes === undefined && type === undefined) {
      throw missingArguments('options.entryTypes', 'options.type');
    }
    if (entryTypes != null && type != null) {
      throw invalidValue('options.entryTypes', 'can not be set with options.type together', entryTypes);
    }
    if (type === undefined) this.#types = new Set(checkArray(entryTypes, 'options.entryTypes'));
    else if (typeof type === 'string') this.#types.add(type);
    else throw invalidType('options.type', 'of type string', type);
    observers.add(this);
    if (buffered) buffers[type]?.forEach(entry => this.#receive(entry));
  }

  takeRecords() {
    return this.#records.splice(0);
  }

  disconnect() {
    observers.delete(this);
    this.#types.clear();
    this.takeRecords();
  }
}

describe(PerformanceObserver);
describe(PerformanceObserverEntryList);

module.exports = {
  classes: {
    PerformanceEntry,
    PerformanceMark,
    PerformanceMeasure,
    PerformanceObserver,
    PerformanceObserverEntryList,
    PerformanceResourceTiming,
  },
  PerformanceNodeEntry,
  buffers,
  checkConstructorKey,
  checkTimestamp,
  cloneDetail,
  createQueryMethods,
  kConstructorKey,
  notifyObservers,
};

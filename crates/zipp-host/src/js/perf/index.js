// `performance` and the `perf_hooks` module.
'use strict';
const { getLoopTiming, getTimeOrigin, now } = require('internal/native');
const { coded, invalidType } = require('internal/errors');
const { checkFunction, checkObject, missingArguments } = require('internal/validate');
const { Event, EventTarget, defineHandler, describe } = require('internal/web');
const timeline = require('internal/perf/timeline');
const { buffers, checkTimestamp, classes, kConstructorKey, notifyObservers } = timeline;

const DEFAULT_RESOURCE_BUFFER_SIZE = 250;
// The size that the Resource Timing standard assumes for a response's header.
const HEADER_SIZE = 300;

function eventLoopUtilization(later, earlier) {
  const { loopStart, idleTime } = getLoopTiming();
  if (loopStart < 0) return { idle: 0, active: 0, utilization: 0 };
  const [end, start] = earlier ? [later, earlier] : [{ idle: idleTime, active: now() - loopStart - idleTime }, later];
  const idle = end.idle - (start?.idle ?? 0);
  const active = end.active - (start?.active ?? 0);
  return { idle, active, utilization: active / (idle + active) };
}

function timerify(original, options = {}) {
  checkFunction(original, 'fn');
  const { histogram } = checkObject(options, 'options');
  if (histogram !== undefined && !(histogram instanceof require('internal/perf/histogram').RecordableHistogram)) {
    throw invalidType('options.histogram', 'an instance of RecordableHistogram', histogram);
  }
  function timerified(...args) {
    const startTime = now();
    const finish = () => {
      const fields = {
        name: original.name,
        entryType: 'function',
        startTime,
        duration: now() - startTime,
        detail: args,
      };
      histogram?.record(Math.ceil(fields.duration * 1e6) || 1);
      notifyObservers(Object.assign(new timeline.PerformanceNodeEntry(kConstructorKey, fields), args));
    };
    const result = new.target ? Reflect.construct(original, args) : Reflect.apply(original, this, args);
    if (!new.target && typeof result?.finally === 'function') return result.finally(finish);
    finish();
    return result;
  }
  return Object.defineProperties(timerified, {
    length: { value: original.length },
    name: { value: `timerified ${original.name}` },
  });
}

// The engine has no separate start-up phases, so their times are all that of the origin.
const nodeTiming = {
  name: 'node',
  entryType: 'node',
  startTime: 0,
  get duration() {
    return now();
  },
  nodeStart: 0,
  v8Start: 0,
  environment: 0,
  bootstrapComplete: 0,
  get loopStart() {
    return getLoopTiming().loopStart;
  },
  get loopExit() {
    return getLoopTiming().loopExit;
  },
  get idleTime() {
    return getLoopTiming().idleTime;
  },
  get uvMetricsInfo() {
    const { loopCount, events } = getLoopTiming();
    return { loopCount, events, eventsWaiting: 0 };
  },
};
const MILESTONES = ['nodeStart', 'v8Start', 'environment', 'bootstrapComplete', 'loopStart', 'loopExit'];

// `mark` is a mark's name, a time or `undefined`.
function getMarkTime(mark) {
  if (mark === undefined || typeof mark === 'number') return mark && checkTimestamp(mark, 'mark');
  if (MILESTONES.includes(mark)) return nodeTiming[mark];
  const entry = buffers.mark.findLast(entry => entry.name === `${mark}`);
  if (!entry) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return entry.startTime;
}

function recordEntry(entry) {
  buffers[entry.entryType].push(entry);
  notifyObservers(entry);
  return entry;
}

function clearEntries(type, name) {
  const text = name === undefined ? undefined : `${name}`;
  buffers[type] = buffers[type].filter(entry => entry.name !== (text ?? entry.name));
}

class Performance extends EventTarget {
  #resourceBufferSize = DEFAULT_RESOURCE_BUFFER_SIZE;
  // The resource entries that wait for listeners of `resourcetimingbufferfull` to make space.
  #overflow = [];

  constructor(key) {
    timeline.checkConstructorKey(key);
    super();
  }

  get timeOrigin() {
    return getTimeOrigin();
  }

  mark(...args) {
    return recordEntry(new classes.PerformanceMark(...args));
  }

  measure(name, startOrOptions = undefined, endMark = undefined) {
    if (arguments.length === 0) throw missingArguments('name');
    const hasOptions = typeof startOrOptions === 'object' && startOrOptions !== null;
    const {
      start,
      end = endMark,
      duration,
      detail,
    } = hasOptions ? startOrOptions : { start: startOrOptions ?? undefined };
    const hasBounds = hasOptions && (start !== undefined || startOrOptions.end !== undefined);
    if ((hasBounds && endMark !== undefined) || [start, end, duration].every(value => value !== undefined)) {
      const message = 'Must not have options.start, options.end, and options.duration, or options and an end mark';
      throw coded(TypeError, 'ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS', message);
    }
    const endTime =
      getMarkTime(end) ?? (start === undefined || duration === undefined ? now() : getMarkTime(start) + duration);
    const startTime = getMarkTime(start) ?? (duration === undefined || !hasBounds ? 0 : endTime - duration);
    const fields = { name: `${name}`, entryType: 'measure', startTime, duration: endTime - startTime };
    return recordEntry(
      new classes.PerformanceMeasure(kConstructorKey, { ...fields, detail: timeline.cloneDetail(detail) }),
    );
  }

  markResourceTiming(timing, name, initiatorType, global, cacheMode, bodyInfo, responseStatus, deliveryType = '') {
    const { startTime, endTime, encodedBodySize, decodedBodySize, finalConnectionTimingInfo: connection } = timing;
    const entry = new classes.PerformanceResourceTiming(kConstructorKey, {
      name,
      entryType: 'resource',
      startTime,
      duration: endTime - startTime,
      initiatorType,
      nextHopProtocol: connection?.ALPNNegotiatedProtocol,
      workerStart: timing.finalServiceWorkerStartTime,
      redirectStart: timing.redirectStartTime,
      redirectEnd: timing.redirectEndTime,
      fetchStart: timing.postRedirectStartTime,
      domainLookupStart: connection?.domainLookupStartTime,
      domainLookupEnd: connection?.domainLookupEndTime,
      connectStart: connection?.connectionStartTime,
      connectEnd: connection?.connectionEndTime,
      secureConnectionStart: connection?.secureConnectionStartTime,
      requestStart: timing.finalNetworkRequestStartTime,
      responseStart: timing.finalNetworkResponseStartTime,
      responseEnd: endTime,
      transferSize: cacheMode === 'local' ? 0 : HEADER_SIZE + (cacheMode === 'validated' ? 0 : encodedBodySize),
      encodedBodySize,
      decodedBodySize,
      deliveryType,
      responseStatus,
    });
    notifyObservers(entry);
    if (buffers.resource.length < this.#resourceBufferSize && this.#overflow.length === 0) buffers.resource.push(entry);
    else if (this.#overflow.push(entry) === 1) setImmediate(() => this.#drainOverflow());
    return entry;
  }

  #drainOverflow() {
    const getFreeCount = () => Math.max(this.#resourceBufferSize - buffers.resource.length, 0);
    while (this.#overflow.length > 0) {
      const previousLength = this.#overflow.length;
      if (getFreeCount() === 0) this.dispatchEvent(new Event('resourcetimingbufferfull'));
      buffers.resource.push(...this.#overflow.splice(0, getFreeCount()));
      if (this.#overflow.length >= previousLength) this.#overflow = [];
    }
  }

  setResourceTimingBufferSize(maxSize) {
    if (arguments.length === 0) throw missingArguments('maxSize');
    const typeName = { bigint: 'BigInt', symbol: 'Symbol' }[typeof maxSize];
    if (typeName)
      throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', `maxSize is a ${typeName} and cannot be converted to a number.`);
    this.#resourceBufferSize = maxSize >>> 0;
  }

  clearMarks(name = undefined) {
    clearEntries('mark', name);
  }

  clearMeasures(name = undefined) {
    clearEntries('measure', name);
  }

  clearResourceTimings(name = undefined) {
    clearEntries('resource', name);
  }

  toJSON() {
    return { nodeTiming, timeOrigin: this.timeOrigin, eventLoopUtilization: eventLoopUtilization() };
  }
}

const queryMethods = timeline.createQueryMethods(() => Object.values(buffers).flat());
Object.assign(Performance.prototype, queryMethods, { now, nodeTiming, eventLoopUtilization, timerify });
defineHandler(Performance, 'resourcetimingbufferfull');
describe(Performance, 'nodeTiming', 'timeOrigin');

module.exports = {
  ...classes,
  Performance,
  performance: new Performance(kConstructorKey),
  eventLoopUtilization,
  timerify,
  createHistogram: options => require('internal/perf/histogram').createHistogram(options),
  monitorEventLoopDelay: options => require('internal/perf/histogram').monitorEventLoopDelay(options),
};

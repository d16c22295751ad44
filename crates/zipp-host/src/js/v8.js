// The `v8` module, as far as it has a meaning for another engine.
'use strict';
const { coded } = require('internal/errors');
const { checkString, createUnsupported } = require('internal/validate');

function throwNotBuildingSnapshot() {
  throw coded(Error, 'ERR_NOT_BUILDING_SNAPSHOT', 'Operation cannot be invoked when not building startup snapshot');
}

module.exports = {
  getHeapStatistics() {
    const { heapTotal, heapUsed } = process.memoryUsage(),
      limit = require('internal/native').heapLimit();
    return {
      total_heap_size: heapTotal,
      total_available_size: limit - heapUsed,
      used_heap_size: heapUsed,
      heap_size_limit: limit,
    };
  },
  // V8 ignores flags that it does not know, and zipp knows none of V8's.
  setFlagsFromString(flags) {
    checkString(flags, 'flags');
  },
  isStringOneByteRepresentation: require('internal/native').isOneByteString,
  promiseHooks: require('internal/promise-hooks'),
  startupSnapshot: {
    isBuildingSnapshot: () => false,
    addSerializeCallback: throwNotBuildingSnapshot,
    addDeserializeCallback: throwNotBuildingSnapshot,
    setDeserializeMainFunction: throwNotBuildingSnapshot,
  },
  ...require('internal/v8-serialize'),
};

const UNSUPPORTED_MEMBERS = `GCProfiler cachedDataVersionTag getCppHeapStatistics getHeapCodeStatistics getHeapSnapshot
  getHeapSpaceStatistics queryObjects setHeapSnapshotNearHeapLimit startCpuProfile startHeapProfile stopCoverage takeCoverage writeHeapSnapshot`;
for (const name of UNSUPPORTED_MEMBERS.split(/\s+/)) module.exports[name] = createUnsupported(`v8.${name}`);

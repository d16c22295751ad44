// `net.BlockList` and `net.SocketAddress`. Addresses are compared as 128-bit numbers, with IPv4 mapped into IPv6.
'use strict';
const { getIpVersion, setCloneHook } = require('internal/native');
const { coded, invalidType, invalidValue } = require('internal/errors');
const { checkInteger, checkObject, checkString } = require('internal/validate');
const { describe } = require('internal/web');

const IPV4_MAPPED_PREFIX = 0xffffn << 32n;
const FAMILY_NAMES = { __proto__: null, ipv4: 'IPv4', ipv6: 'IPv6' };

function parseFamily(family, name) {
  const lowerCase = typeof family === 'string' ? family.toLowerCase() : '';
  if (!FAMILY_NAMES[lowerCase]) throw invalidValue(name, 'is invalid', family);
  return lowerCase;
}

const normalizeIpv6 = address => new URL(`http://[${address.split('%')[0]}]`).hostname.slice(1, -1);

function toNumber({ address, family }) {
  if (family === 'ipv4')
    return address.split('.').reduce((sum, octet) => (sum << 8n) | BigInt(octet), 0n) | IPV4_MAPPED_PREFIX;
  const [head, tail = []] = normalizeIpv6(address)
    .split('::')
    .map(half => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return groups.reduce((sum, group) => (sum << 16n) | BigInt(`0x${group}`), 0n);
}

function cloneAddress() {
  return ['internal/block-list', 'SocketAddress', this.toJSON()];
}

class SocketAddress {
  #fields;

  constructor(options = {}) {
    const family = parseFamily(checkObject(options, 'options').family ?? 'ipv4', 'options.family');
    const { address = family === 'ipv4' ? '127.0.0.1' : '::', port = 0, flowlabel = 0 } = options;
    if (`ipv${getIpVersion(checkString(address, 'options.address'))}` !== family) {
      throw coded(Error, 'ERR_INVALID_ADDRESS', 'Invalid socket address');
    }
    this.#fields = {
      address: family === 'ipv4' || address.includes('.') ? address : normalizeIpv6(address),
      port: require('internal/net').checkPort(port, 'options.port'),
      family,
      flowlabel: checkInteger(flowlabel, 'options.flowlabel', 0, 2 ** 32 - 1),
    };
    setCloneHook(this, cloneAddress);
  }

  static {
    for (const name of ['address', 'port', 'family', 'flowlabel']) {
      const get = function () {
        return this.#fields[name];
      };
      Object.defineProperty(this.prototype, name, { get, configurable: true });
    }
  }

  toJSON() {
    return { ...this.#fields };
  }

  static isSocketAddress(value) {
    return #fields in Object(value);
  }

  static parse(input) {
    const url = URL.parse(`http://${checkString(input, 'input')}`);
    const address = url?.hostname.replace(/^\[|\]$/g, '');
    const version = url && getIpVersion(address);
    // The URL omits its default port.
    const port = Number(url?.port || (/:0*80$/.test(input) ? 80 : 0));
    return version ? new SocketAddress({ address, port, family: `ipv${version}` }) : undefined;
  }
}

function toSocketAddress(address, name, family = 'ipv4') {
  if (SocketAddress.isSocketAddress(address)) return address;
  return new SocketAddress({ address: checkString(address, name), family: checkString(family, 'family') });
}

class BlockList {
  // Each is `{ first, last, text }`, newest first.
  #rules = [];

  addAddress(address, family) {
    address = toSocketAddress(address, 'address', family);
    const text = `Address: ${FAMILY_NAMES[address.family]} ${address.address}`;
    this.#rules.unshift({ first: toNumber(address), last: toNumber(address), text });
  }

  addRange(start, end, family) {
    const bounds = [toSocketAddress(start, 'start', family), toSocketAddress(end, 'end', family)];
    const [first, last] = bounds.map(toNumber);
    if (first > last) throw invalidValue('start', 'must come before end', start);
    this.#rules.unshift({
      first,
      last,
      text: `Range: ${FAMILY_NAMES[bounds[0].family]} ${bounds[0].address}-${bounds[1].address}`,
    });
  }

  addSubnet(network, prefix, family) {
    network = toSocketAddress(network, 'network', family);
    const bitCount = network.family === 'ipv4' ? 32 : 128;
    const hostMask = (1n << BigInt(bitCount - checkInteger(prefix, 'prefix', 0, bitCount))) - 1n;
    const text = `Subnet: ${FAMILY_NAMES[network.family]} ${network.address}/${prefix}`;
    this.#rules.unshift({ first: toNumber(network) & ~hostMask, last: toNumber(network) | hostMask, text });
  }

  check(address, family = 'ipv4') {
    if (!SocketAddress.isSocketAddress(address)) {
      const version = getIpVersion(checkString(address, 'address'));
      if (`ipv${version}` !== checkString(family, 'family').toLowerCase()) return false;
    }
    const number = toNumber(toSocketAddress(address, 'address', family));
    return this.#rules.some(({ first, last }) => first <= number && number <= last);
  }

  get rules() {
    return this.#rules.map(rule => rule.text);
  }

  toJSON() {
    return this.rules;
  }

  fromJSON(data) {
    const rules = typeof data === 'string' ? JSON.parse(data) : data;
    if (!Array.isArray(rules) || rules.some(rule => typeof rule !== 'string')) {
      throw invalidType('data', 'of type string or an array of strings', data);
    }
    for (const rule of rules) {
      const [, kind, family, first, second] = /^(Address|Range|Subnet): (IPv[46]) ([^-/]+)[-/]?(.*)$/.exec(rule) ?? [];
      if (kind === 'Address') this.addAddress(first, family);
      if (kind === 'Range') this.addRange(first, second, family);
      if (kind === 'Subnet') this.addSubnet(first, Number(second), family);
    }
  }

  static isBlockList(value) {
    return #rules in Object(value);
  }
}

describe(SocketAddress, 'address', 'port', 'family', 'flowlabel');
describe(BlockList, 'rules');

module.exports = { BlockList, SocketAddress };

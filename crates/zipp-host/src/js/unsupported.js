// Placeholders for the modules that zipp does not implement. Packages often load one and never use it, so the error
// is thrown when a member is called.
'use strict';
const { coded } = require('internal/errors');

const DNS = 'lookup resolve resolve4 resolve6 reverse setDefaultResultOrder Resolver';
const HTTP = 'request get createServer Agent Server';
const INSPECTOR = 'open close url Session';
const CODECS = 'Gzip Gunzip Deflate Inflate DeflateRaw InflateRaw Unzip BrotliCompress BrotliDecompress'.split(' ');
const uncapitalized = name => name[0].toLowerCase() + name.slice(1);

const NAMES = {
  cluster: 'fork setupPrimary on Worker',
  dgram: 'createSocket Socket',
  dns: DNS,
  'dns/promises': DNS,
  domain: 'create Domain',
  http: `${HTTP} ClientRequest IncomingMessage OutgoingMessage ServerResponse validateHeaderName validateHeaderValue`,
  http2: 'connect createServer createSecureServer Http2ServerRequest Http2ServerResponse',
  https: HTTP,
  inspector: INSPECTOR,
  'inspector/promises': INSPECTOR,
  punycode: 'decode encode toASCII toUnicode',
  repl: 'start REPLServer Recoverable',
  sea: 'isSea getAsset getAssetAsBlob getAssetKeys getRawAsset',
  sqlite: 'DatabaseSync StatementSync backup',

  tls: 'connect createServer createSecureContext checkServerIdentity TLSSocket',
  trace_events: 'createTracing',
  wasi: 'WASI',
  zlib: CODECS.map(name => `${name} create${name} ${uncapitalized(name)} ${uncapitalized(name)}Sync`).join(' '),
};

for (const [name, members] of Object.entries(NAMES)) {
  const createThrower = member =>
    function () {
      throw coded(
        Error,
        'ERR_UNKNOWN_BUILTIN_MODULE',
        `zipp does not support the built-in module node:${name}, whose ${member} was called`,
      );
    };
  NAMES[name] = {
    constants: {},
    ...Object.fromEntries(members.split(' ').map(member => [member, createThrower(member)])),
  };
}
Object.assign(NAMES.cluster, { isPrimary: true, isMaster: true, isWorker: false });
NAMES.dns.promises = NAMES['dns/promises'];

module.exports = NAMES;

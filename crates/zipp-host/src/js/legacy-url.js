// `url.parse`, `url.format` and `url.resolve`, which take URLs apart by their punctuation alone.
'use strict';
const querystring = require('querystring');
const { emitDeprecation } = require('internal/native');
const { coded, invalidType, invalidValue } = require('internal/errors');
const { checkObject, checkString } = require('internal/validate');

const FIELDS = 'protocol slashes auth host port hostname hash search query pathname path href'.split(' ');
const MAX_HOSTNAME_LENGTH = 255;
/* oxlint-disable no-control-regex */
const OUTER_WHITESPACE = /^[\0- \xa0\ufeff]+|(?<![\0- \xa0\ufeff])[\0- \xa0\ufeff]+$/g;
const FORBIDDEN_IN_DOMAIN = /[\0\t\n\r #%/:<>?@[\\\]^|]/;
const FORBIDDEN_IN_IPV6 = /[\0\t\n\r #%/<>?@\\^|]/;
/* oxlint-enable no-control-regex */

const isSlashed = protocol => /^(?:https?|ftp|gopher|file|wss?):?$/.test(protocol);
const escapeCharacter = character => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
const addPrefix = (prefix, text) => (text && text[0] !== prefix ? prefix + text : text);
const isBracketed = hostname => hostname.startsWith('[') && hostname.endsWith(']');

// Returns the text before the first match of `pattern`, and the rest.
function splitAt(text, pattern) {
  const index = text.search(pattern);
  return index < 0 ? [text, ''] : [text.slice(0, index), text.slice(index)];
}

function Url() {
  for (const field of FIELDS) this[field] = null;
}

// Sets the fields of the authority at the start of `text`, and returns the rest of `text`.
function parseAuthority(url, text, input) {
  const [rawAuthority, path] = splitAt(text, /[#/?]/);
  const authority = rawAuthority.replace(/[\t\n\r]/g, '');
  const authLength = authority.lastIndexOf('@');
  if (authLength >= 0) url.auth = decodeURIComponent(authority.slice(0, authLength));
  const [host, excess] = splitAt(authority.slice(authLength + 1), /[ "%';<>\\^`{|}]/);
  let [hostname, port] = splitAt(host, /:\d*$/);
  const isIpv6 = isBracketed(hostname);
  if (!isIpv6 && hostname.includes(':')) throw invalidValue('url', 'Invalid port in url', input);
  hostname = hostname.length > MAX_HOSTNAME_LENGTH ? '' : hostname.toLowerCase();
  const isAscii = Buffer.byteLength(hostname) === hostname.length;
  const asciiName = isAscii || isIpv6 ? hostname : require('url').domainToASCII(hostname);
  if ((hostname && !asciiName) || (isIpv6 ? FORBIDDEN_IN_IPV6 : FORBIDDEN_IN_DOMAIN).test(asciiName)) {
    throw Object.assign(coded(TypeError, 'ERR_INVALID_URL', 'Invalid URL'), { input });
  }
  url.port = port.slice(1) || null;
  url.host = url.port ? asciiName + port : asciiName;
  url.hostname = isIpv6 ? asciiName.slice(1, -1) : asciiName;
  const rest = excess + path;
  return isIpv6 && rest[0] !== '/' ? `/${rest}` : rest;
}

function updateDerivedFields(url) {
  url.path = url.pathname || url.search ? (url.pathname ?? '') + (url.search ?? '') : null;
  url.href = url.format();
  return url;
}

// Removes `.` and `..` segments. A relative result keeps the `..` segments that have nothing to remove.
function removeDotSegments(path) {
  const isAbsolute = path[0] === '/';
  const names = path.split('/').slice(isAbsolute ? 1 : 0);
  const kept = [];
  for (const name of names) {
    if (name === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (name !== '.' && (name !== '..' || !isAbsolute)) kept.push(name);
  }
  if (names.at(-1) === '.' || names.at(-1) === '..') kept.push('');
  return (isAbsolute ? '/' : '') + kept.join('/');
}

const mergePaths = (base, relative) =>
  relative[0] === '/' ? relative : base.slice(0, base.lastIndexOf('/') + 1) + relative;

// In a URL such as `mailto:a@b`, the authority is merged as if it were the first segment of the path.
function resolveOpaque(result, relative) {
  const join = url => (url.auth && url.host ? `${url.auth}@` : '') + (url.host ?? '') + (url.pathname ?? '');
  if (!join(relative)) return;
  const merged = mergePaths(join(result), join(relative));
  const [authority, path] = splitAt(
    merged[0] === '/' ? removeDotSegments(merged) : removeDotSegments(`/${merged}`).slice(1),
    /\//,
  );
  const authLength = authority.indexOf('@');
  const host = authority.slice(authLength + 1);
  const auth = authLength > 0 ? authority.slice(0, authLength) : null;
  Object.assign(result, { auth, host, hostname: host, port: null, pathname: path || null });
}

Object.assign(Url.prototype, {
  parse(input, parsesQuery, slashesDenoteHost) {
    const [beforeQuery, afterPath] = splitAt(checkString(input, 'url').replace(OUTER_WHITESPACE, ''), /[?#]/);
    let rest = beforeQuery.replaceAll('\\', '/') + afterPath;
    const protocol = /^[a-z\d.+-]+:/i.exec(rest)?.[0].toLowerCase();
    if (protocol) [this.protocol, rest] = [protocol, rest.slice(protocol.length)];
    if (protocol !== 'javascript:') {
      const hasSlashes = rest.startsWith('//') && (protocol || slashesDenoteHost || /^\/\/[^@/]+@[^@/]/.test(rest));
      if (hasSlashes) [this.slashes, rest] = [true, rest.slice(2)];
      if (hasSlashes || (protocol && !isSlashed(protocol))) rest = parseAuthority(this, rest, input);
      rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, escapeCharacter);
    }
    const [path, hash] = splitAt(rest, /#/);
    const [pathname, search] = splitAt(path, /\?/);
    this.hash = hash || null;
    this.search = search || null;
    this.query = parsesQuery ? querystring.parse(search.slice(1)) : search ? search.slice(1) : null;
    this.pathname = pathname || (isSlashed(protocol) && this.hostname ? '/' : null);
    return updateDerivedFields(this);
  },

  format() {
    const auth = this.auth ? `${querystring.escape(this.auth).replaceAll('%3A', ':')}@` : '';
    let protocol = this.protocol || '';
    let pathname = `${this.pathname || ''}`.replace(/[#?]/g, escapeCharacter);
    let host = this.host ? auth + this.host : '';
    if (!host && this.hostname) {
      const needsBrackets = this.hostname.includes(':') && !isBracketed(this.hostname);
      host = auth + (needsBrackets ? `[${this.hostname}]` : this.hostname) + (this.port ? `:${this.port}` : '');
    }
    const query = typeof this.query === 'object' ? querystring.stringify(this.query) : '';
    const search = this.search || (query && `?${query}`);
    if (protocol && !protocol.endsWith(':')) protocol += ':';
    if (this.slashes || (host && isSlashed(protocol))) [host, pathname] = [`//${host}`, addPrefix('/', pathname)];
    else if (protocol === 'file:') host = '//';
    return protocol + host + pathname + addPrefix('?', search.replaceAll('#', '%23')) + addPrefix('#', this.hash || '');
  },

  resolve(relative) {
    return this.resolveObject(relative).format();
  },

  resolveObject(relative) {
    if (typeof relative === 'string') relative = new Url().parse(relative, false, true);
    const result = Object.assign(new Url(), this, { hash: relative.hash });
    if (relative.protocol ? relative.protocol !== this.protocol : relative.slashes) {
      Object.assign(result, relative, { protocol: relative.protocol ?? this.protocol });
      if (isSlashed(result.protocol) && !result.host && result.protocol !== 'file:' && relative.protocol) {
        const [host, pathname] = splitAt((result.pathname ?? '').replace(/^\/+/, ''), /\//);
        Object.assign(result, {
          host,
          hostname: host,
          pathname: pathname || '/',
          slashes: this.slashes || relative.slashes,
        });
      }
      if (isSlashed(result.protocol) && result.hostname) result.pathname ||= '/';
      return updateDerivedFields(result);
    }
    const hasPath = Boolean(relative.pathname || relative.host);
    if (hasPath || relative.search !== null) Object.assign(result, { search: relative.search, query: relative.query });
    if (relative.slashes) {
      const { auth, host, hostname, port, pathname } = relative;
      const keptAuth = host === this.host ? this.auth : null;
      Object.assign(result, { slashes: true, auth: auth ?? keptAuth, host, hostname, port });
      result.pathname = pathname && removeDotSegments(pathname);
    } else if (this.protocol && !isSlashed(this.protocol) && (!this.slashes || relative.host)) {
      resolveOpaque(result, relative);
    } else if (hasPath) {
      result.pathname =
        removeDotSegments(mergePaths(this.pathname ?? (this.host ? '/' : ''), relative.pathname)) || null;
    }
    return updateDerivedFields(result);
  },
});

const toUrl = (url, ...options) => (url instanceof Url ? url : new Url().parse(url, ...options));

function parse(url, parsesQuery, slashesDenoteHost) {
  const message =
    '`url.parse()` behavior is not standardized and prone to errors that have security implications. ' +
    'Use the WHATWG URL API instead.';
  emitDeprecation('DEP0169', message, true);
  return toUrl(url, parsesQuery, slashesDenoteHost);
}

function formatStandardUrl(url, options) {
  const { auth, fragment, search, unicode } = options ? checkObject(options, 'options') : {};
  const copy = new URL(url.href);
  if (!(auth ?? true)) copy.username = copy.password = '';
  if (!(fragment ?? true)) copy.hash = '';
  if (!(search ?? true)) copy.search = '';
  if (!unicode || !copy.hostname) return copy.href;
  const hostStart = copy.href.indexOf(copy.username || copy.password ? '@' : '/');
  const hostname = require('url').domainToUnicode(copy.hostname);
  return copy.href.slice(0, hostStart) + copy.href.slice(hostStart).replace(copy.hostname, () => hostname);
}

function format(url, options) {
  if (typeof url === 'string') return toUrl(url).format();
  if (typeof url !== 'object' || url === null) throw invalidType('urlObject', 'one of type object or string', url);
  return url instanceof URL ? formatStandardUrl(url, options) : Url.prototype.format.call(url);
}

module.exports = {
  Url,
  parse,
  format,
  resolve: (from, to) => toUrl(from, false, true).resolve(toUrl(to, false, true)),
  resolveObject: (from, to) => (from ? toUrl(from, false, true).resolveObject(to) : to),
};

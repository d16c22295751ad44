// `url.parse`, `format` and `resolve`, on inputs that the WHATWG parser treats differently.
'use strict';
const url = require('url');

process.noDeprecation = true;
for (const text of ['HTTP://User:Pw@Example.COM:80/a b?x=1&x=2#h', '//host/path', 'mailto:a@b.c?s=1', 'http://[::1]:8/']) {
  const parsed = url.parse(text, true);
  console.log(JSON.stringify(parsed), url.format(parsed));
}
for (const [base, relative] of [
  ['/a/b/c', '../../../d'],
  ['a/b', '../../c'],
  ['http://a/b?q#f', '?r'],
  ['http://a/b', '//c/d'],
  ['http://a/b', 'https:#f'],
]) {
  console.log(url.resolve(base, relative));
}

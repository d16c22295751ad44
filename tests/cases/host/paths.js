// Paths, URLs and queries.
const path = require('path'), url = require('url'), querystring = require('querystring');
const log = (...values) => console.log(JSON.stringify(values));
for (const name of ['', '/', '.', '..', 'a/', '/a/b.c.d', '//a', 'a//b/../../..', '/../a/./', '.rc', 'a.', 'a/b/.x.y/']) {
  log(path.normalize(name), path.dirname(name), path.basename(name, '.d'), path.extname(name), path.parse(name), path.join(name, 'x'), path.resolve('/r', name), path.relative('/r/s', `/r/${name}`));
}
for (const name of ['C:', 'c:\\a/b.txt', 'C:a\\..', '\\\\host\\share\\x\\', '/a\\b']) {
  log(path.win32.normalize(name), path.win32.parse(name), path.win32.isAbsolute(name), path.win32.dirname(name), path.win32.resolve('c:\\r', name), path.win32.relative('C:\\a\\z', 'c:\\a\\b'));
}
log(path.format({ root: '/', name: 'a', ext: 'b' }), path.format({ dir: 'd', base: 'e' }), path.join(), path.posix === path, path.matchesGlob('a/b/c.js', '**/*.{js,ts}'));
const address = new URL('../x y?q=1&r=é#top', 'HTTPS://user:pw@Exämple.com:443/a/b/c');
address.searchParams.append('q', 'a b&');
Object.assign(address, { port: 8080, hash: '' });
console.log(address, `${address}`, URL.canParse('nope'), URL.parse('nope'));
const parameters = new URLSearchParams({ b: 1, a: 2 });
parameters.append('b', 3);
parameters.sort();
log([...parameters], parameters.getAll('b'), parameters.has('b', '4'), parameters.get('z'), parameters.size, parameters.set('b', '~'), `${parameters}`);
log(url.pathToFileURL('/a b/#?%/é/').href, url.fileURLToPath('file:///a%20b/%C3%A9'), url.resolve('/one/two', 'x'), url.resolve('http://a/b/c', '../d'));
process.noDeprecation = true;
for (const text of ['http://u:p@Host.com:81/p/a?x=1&x=2#h', '/only/path?a', 'mailto:a@b.c', 'https://a.b']) log(url.parse(text, true), url.format(url.parse(text)));
log(url.format({ protocol: 'https', hostname: 'a', pathname: 'b', query: { c: [1, 2] } }), querystring.parse('a=1+2&b&c=%ZZ'), querystring.stringify({ a: ['é', null], b: true }));
for (const work of [() => new URL('x'), () => path.join(1), () => url.fileURLToPath('http://a')]) try { work(); } catch (error) { log(error.code, error.message); }

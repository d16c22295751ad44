// Reads 100 MB of mixed scripts, splits it into lines, and writes them back in reverse.
const fs = require('fs');
const lines = fs.readFileSync(`${__dirname}/mixed.txt`, 'utf8').split('\n');
fs.writeFileSync(`${__dirname}/output.txt`, lines.reverse().join('\n'));
console.log(lines.length, fs.statSync(`${__dirname}/output.txt`).size, lines[12345]);
fs.unlinkSync(`${__dirname}/output.txt`);

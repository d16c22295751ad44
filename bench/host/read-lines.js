// Streams 100 MB through readline.
const input = require('fs').createReadStream(`${__dirname}/ascii.txt`);
(async () => {
  let count = 0, length = 0;
  for await (const line of require('readline').createInterface({ input })) {
    count++;
    length += line.length;
  }
  console.log(count, length);
})();

// Reads small files, 10,000 at a time.
const fs = require('fs');
const directory = `${__dirname}/small-files`;
const FILE_COUNT = 100;
const READ_COUNT = 10_000;
(async () => {
  let total = 0;
  for (let round = 0; round < 5; round++) {
    const reads = Array.from({ length: READ_COUNT }, (_, index) =>
      fs.promises.readFile(`${directory}/${index % FILE_COUNT}.txt`, 'utf8'),
    );
    for (const text of await Promise.all(reads)) total += text.length;
  }
  console.log(total);
})();

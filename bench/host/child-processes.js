// Runs 1,000 child processes, eight at a time, and collects their output.
const execFile = require('util').promisify(require('child_process').execFile);
let remainingCount = 1000;
let total = 0;
async function runChildren() {
  while (remainingCount > 0) {
    const { stdout } = await execFile('/bin/echo', [`${remainingCount--}`]);
    total += Number(stdout);
  }
}
Promise.all(Array.from({ length: 8 }, runChildren)).then(() => console.log(total));

// Workers that share a queue, with async functions, promise chains and an async generator.
const fetchRecord = async (id) => ({ id, size: (id * 37) % 101 });
async function retry(action) { try { return await action(); } catch { return action(); } }
async function* pages(count) { for (let page = 0; page < count; page++) yield await Promise.all([0, 1, 2, 3].map((k) => fetchRecord(page * 4 + k))); }
let next = 0, checksum = 0;
async function worker() {
  while (next < 600000) {
    const id = next++, { size } = await retry(() => fetchRecord(id));
    const doubled = await new Promise((resolve) => resolve(size)).then((x) => x * 2);
    checksum += doubled;
  }
}
await Promise.all(Array.from({ length: 16 }, worker));
for await (const page of pages(120000)) for (const { size } of page) checksum += size;
console.log(checksum);

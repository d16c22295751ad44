// A loop that is left after it resumes seems never to change its registers, which hold nothing on the way back in.
function* firstKey(object) {
  for (const key in object) {
    if (key === "skipped") continue;
    yield key;
    break;
  }
}
function* captured(count) {
  {
    const limit = count, read = () => limit;
    for (let i = 0; ; i++) {
      if (i < limit) continue;
      yield read;
      break;
    }
  }
}
async function awaited(object) {
  for (const key in object) {
    if (key === "skipped") continue;
    return key + await 1;
  }
}
let last;
for (let i = 0; i < 3000; i++) last = [...firstKey({ skipped: 0, a: 1 }), [...captured(3)][0]()];
console.log(last.join());
Promise.all(Array.from({ length: 3000 }, () => awaited({ skipped: 0, b: 1 }))).then((all) => console.log(all.at(-1)));

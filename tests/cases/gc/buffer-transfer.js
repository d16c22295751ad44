// A transfer may move the bytes. The new buffer never shows bytes past its old length.
for (const [length, maxByteLength] of [[8], [100000], [8, 16], [70000, 100000], [8, 1 << 24]]) {
  for (const method of ['transfer', 'transferToFixedLength']) {
    const results = [];
    for (const newLength of [undefined, 0, length - 1, length / 2, length + 4, 1 << 25]) {
      const source = new ArrayBuffer(length, maxByteLength && { maxByteLength });
      const view = new Uint8Array(source).fill(7);
      if (newLength === 1 << 25 && !(maxByteLength && method === 'transfer')) continue;
      try {
        let target = source[method](newLength);
        const movedLength = target.byteLength;
        view[0] = 9;
        if (target.resizable) target.resize(length + 6);
        else target = target.transfer(length + 6);
        const bytes = new Uint8Array(target);
        results.push([source.detached, view.length, movedLength, target.maxByteLength, bytes[0], bytes.lastIndexOf(7)]);
      } catch (error) {
        results.push([error.name, source.detached, view[length - 1]]);
      }
    }
    console.log(results.join(' '));
  }
}

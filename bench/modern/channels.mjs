// Producers and consumers joined by bounded channels and async generators.
class Channel {
  #items = [];
  #waiting = [];
  #isClosed = false;
  #wake() { for (const resume of this.#waiting.splice(0)) resume(); }
  #change() { return new Promise((resume) => { this.#waiting.push(resume); }); }
  async send(item) {
    while (this.#items.length >= 8) await this.#change();
    this.#items.push(item);
    this.#wake();
  }
  close() { this.#isClosed = true; this.#wake(); }
  async *[Symbol.asyncIterator]() {
    while (this.#items.length > 0 || !this.#isClosed) {
      if (this.#items.length === 0) await this.#change();
      else { yield this.#items.shift(); this.#wake(); }
    }
  }
}
async function* scaled(source, factor) { for await (const { value } of source) yield { value: value * factor }; }
async function run(factor) {
  const channel = new Channel();
  const produce = async () => { for (let value = 0; value < 60000; value++) await channel.send({ value }); channel.close(); };
  const consume = async () => { let sum = 0; for await (const { value } of scaled(channel, factor)) sum += value % 7; return sum; };
  return (await Promise.all([produce(), consume()]))[1];
}
console.log((await Promise.all([1, 2, 3, 4, 5, 6].map(run))).join());

// Requests that pass through a stack of async handlers, some of which throw.
class HttpError extends Error {
  constructor(status) { super(`status ${status}`); this.status = status; }
}
const compose = (...layers) => (context) => {
  const run = async (index) => layers[index]?.(context, () => run(index + 1));
  return run(0);
};
const visits = new Map();
const handle = compose(
  async (context, next) => { try { await next(); } catch ({ status }) { context.response = { status, body: "" }; } },
  async (context, next) => {
    const [path, search = ""] = context.url.split("?");
    Object.assign(context, { path, query: Object.fromEntries(search.split("&").map((pair) => pair.split("="))) });
    await next();
  },
  async ({ headers: { user } }, next) => {
    if (user === undefined) throw new HttpError(401);
    visits.set(user, (visits.get(user) ?? 0) + 1);
    await next();
  },
  async (context, next) => { await next(); context.response = { ...context.response, length: context.response.body.length }; },
  (context) => { context.response = { status: 200, body: `${context.path} page ${context.query.page ?? 1}` }; },
);
let checksum = 0;
for (let batch = 0; batch < 5000; batch++) {
  const contexts = Array.from({ length: 50 }, (_, i) => ({ url: `/items/${batch}?page=${i}&sort=name`, headers: i % 25 ? { user: `u${i}` } : {} }));
  await Promise.all(contexts.map(handle));
  for (const { response: { status, length = 0 } } of contexts) checksum += status + length;
}
console.log(checksum, visits.size);

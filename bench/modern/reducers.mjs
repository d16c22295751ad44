// Immutable updates with spread, rest and destructuring.
const todo = (state, { type, ...payload }) => {
  switch (type) {
    case "add": return { ...state, next: state.next + 1, items: [...state.items.slice(-30), { id: state.next, done: false, ...payload }] };
    case "toggle": return { ...state, items: state.items.map((item) => (item.id % 5 === payload.id ? { ...item, done: !item.done } : item)) };
    case "view": return { ...state, view: { ...state.view, [payload.key]: payload.value } };
    default: return state;
  }
};
let state = { next: 0, items: [], view: { sort: 0, page: 0 }, user: { name: "ada" } }, checksum = 0;
for (let i = 0; i < 300000; i++) {
  state = todo(state, { type: "add", title: `task ${i}` });
  state = todo(state, { type: "toggle", id: i % 5 });
  state = todo(state, { type: "view", key: i % 2 ? "sort" : "page", value: i });
  const { items: [first, ...others], view: { page = 0 } } = state;
  checksum += first.done + others.length + (page & 1);
}
console.log(checksum);

// A loop inlines a closure that reads its scope. The callee is then replaced by one with no scope at all,
// so nothing may be read through it before the loop's checks.
(0, eval)(`
  var saved = () => 0;
  function run(b) {
    for (let i = 0; i < 4; i++) b /= saved();
    { let w = 1; saved = () => w; w = 2; }
    return b;
  }
  for (const replacement of [() => 1, Math.max, 5]) {
    for (let i = 0; i < 60; i++) run(i);
    saved = replacement;
    try { console.log(run(48), run(48)); } catch (error) { console.log(error.name); }
  }
`);

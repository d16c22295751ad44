// Prints a million lines with `console.log`.
for (let i = 0; i < 1e6; i++) console.log('line', i);

// Prints a million lines with `process.stdout.write`.
for (let i = 0; i < 1e6; i++) process.stdout.write(`line ${i}\n`);

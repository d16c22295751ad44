let hash = 0x811c9dc5;
let length = 0;

/** Adds text, or any other value as JSON, to the checksum (FNV-1a). */
export function absorb(value) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  length += text.length;
}

export function report() {
  console.log(`${length} characters, checksum ${(hash >>> 0).toString(16)}`);
}

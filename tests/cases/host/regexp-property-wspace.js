// WSpace is an alias of the White_Space property.
// oxlint-disable-next-line no-invalid-regexp
console.log(new RegExp('\\p{WSpace}', 'u').test(' '));

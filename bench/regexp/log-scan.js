// Picks fields out of a web server's log.
const paths = ["/", "/index.html", "/api/v2/users/1234/orders?page=2", "/static/app.3f9c.js", "/login"];
const lines = Array.from({ length: 20000 }, (_, i) =>
  `10.${i % 250}.${(i * 7) % 250}.${(i * 13) % 250} - user${i % 90} [02/Jan/2027:10:${10 + (i % 50)}:00 +0000] "${i % 5 ? "GET" : "POST"} ${paths[i % 5]} HTTP/1.1" ` +
  `${i % 37 ? 200 : 503} ${(i * 97) % 9000} "Mozilla/5.0 (X11; Linux x86_64)"${i % 401 ? "" : " Timeout: mail ops@example.org"}`);
const log = lines.join("\n"), entry = /^(\S+) \S+ (\S+) \[([^\]]+)\] "(GET|POST|PUT) ([^ ?"]+)\S* HTTP\/[\d.]+" (\d{3}) (\d+)/;
let checksum = 0;
for (let round = 0; round < 15; round++) {
  for (const line of lines) checksum += entry.exec(line)[7].length + /error|timeout|refused/i.test(line);
  for (const found of log.matchAll(/" (5\d\d) (\d+)/g)) checksum += found[2].length;
  checksum += log.match(/[\w.]+@[\w.]+\.\w+/g).length + log.replace(/\b\d{1,3}(?:\.\d{1,3}){3}\b/g, "x").length;
}
console.log(checksum);

// Compiles templates, which goes through the Function constructor, and renders them.
import Handlebars from "handlebars";
import { absorb, report } from "./support/checksum.js";
import { orders } from "./support/data.js";

Handlebars.registerHelper("money", (cents) => (cents / 100).toFixed(2));
Handlebars.registerPartial("line", "<li>{{@index}}: {{count}} x {{item}} at {{money cents}}</li>");
const data = { orders: orders(100) };
for (let page = 0; page < 250; page++) {
  const render = Handlebars.compile(`<h1>Page ${page}</h1>
    {{#each orders as |order|}}
      {{#with customer}}<h2>{{name}}, {{city}}{{#if member}} (member {{order.id}}){{/if}}</h2>{{/with}}
      {{#unless note}}No note{{else}}<p>{{note}}</p>{{/unless}}
      <ul>{{#each lines}}{{> line}}{{/each}}</ul>
    {{/each}}`);
  absorb(render(data));
}
report();

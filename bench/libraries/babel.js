// Compiles a modern module down to ES5.
import { transform } from "@babel/standalone";
import source from "marked" with { type: "text" };
import { absorb, report } from "./support/checksum.js";

absorb(transform(source, { presets: ["env"], compact: false }).code);
report();

// `util.parseArgs`.
'use strict';
const { coded, invalidType } = require('internal/errors');

const createParseError = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

function* tokensOf(args, options) {
  const takesValue = name => Object.hasOwn(options, name) && options[name].type === 'string';
  for (let index = 0, isTerminated = false; index < args.length; index++) {
    const text = args[index];
    const option = (name, rawName, inline) => {
      const token = {
        kind: 'option',
        name,
        rawName,
        index,
        value: inline,
        inlineValue: inline === undefined ? undefined : true,
      };
      const takesNext = inline === undefined && takesValue(name) && index + 1 < args.length;
      return takesNext ? { ...token, value: args[++index], inlineValue: false } : token;
    };
    if (isTerminated || text.length < 2 || text[0] !== '-') {
      yield { kind: 'positional', index, value: text };
    } else if (text === '--') {
      isTerminated = true;
      yield { kind: 'option-terminator', index };
    } else if (text[1] === '-') {
      const [, name, inline] = /^--([^][^=]*)(?:=([^]*))?$/.exec(text);
      yield option(name, `--${name}`, inline);
    } else {
      for (let at = 1; at < text.length; at++) {
        const name = Object.keys(options).find(long => options[long].short === text[at]) ?? text[at];
        yield option(name, `-${text[at]}`, (takesValue(name) && text.slice(at + 1)) || undefined);
        if (takesValue(name)) break;
      }
    }
  }
}

function check({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const hint = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw createParseError('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? hint : ''}`);
  }
  const usage = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  if (option.type === 'string' && value === undefined)
    throw createParseError('INVALID_OPTION_VALUE', `Option '${usage} <value>' argument missing`);
  if (option.type === 'boolean' && value !== undefined)
    throw createParseError('INVALID_OPTION_VALUE', `Option '${usage}' does not take an argument`);
  if (inlineValue === false && /^-./.test(value)) {
    const hint = `To specify an option argument starting with a dash use '--${name}=-XYZ'.`;
    throw createParseError(
      'INVALID_OPTION_VALUE',
      `Option '${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\n${hint}`,
    );
  }
}

function parseArgs(config = {}) {
  const { options = {}, strict = true, allowPositionals = !strict, allowNegative = false } = config;
  const isEval = () => process.execArgv.some(flag => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(flag));
  for (const [name, { type }] of Object.entries(options)) {
    if (type !== 'string' && type !== 'boolean') throw invalidType(`options.${name}.type`, "('string|boolean')", type);
  }
  const tokens = [...tokensOf(config.args ?? process.argv.slice(isEval() ? 1 : 2), options)];
  const values = { __proto__: null },
    positionals = [];
  for (const token of tokens) {
    if (token.kind === 'positional') {
      if (!allowPositionals)
        throw createParseError(
          'UNEXPECTED_POSITIONAL',
          `Unexpected argument '${token.value}'. This command does not take positional arguments`,
        );
      positionals.push(token.value);
    } else if (token.kind === 'option') {
      const isNegated =
        allowNegative &&
        token.value === undefined &&
        token.name.startsWith('no-') &&
        !Object.hasOwn(options, token.name);
      if (isNegated) token.name = token.name.slice(3);
      const option = Object.hasOwn(options, token.name) ? options[token.name] : undefined,
        value = token.value ?? !isNegated;
      if (strict) check(token, option, allowPositionals);
      if (option?.multiple) (values[token.name] ??= []).push(value);
      else values[token.name] = value;
    }
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}

module.exports = { parseArgs };

//! <https://tc39.es/ecma402/#pluralrules-objects>

use crate::locale::Resolved;
use crate::number::{Digits, Formatter, Notation, Number, Style};
use crate::service::*;
use icu_plurals::{PluralCategory, PluralRulesWithRanges};
use zipp_builtins::options::OptionBag;
use zipp_vm::*;

pub type Rules = PluralRulesWithRanges<icu_plurals::PluralRules>;

pub const CATEGORIES: [PluralCategory; 6] = {
    use PluralCategory::*;
    [Zero, One, Two, Few, Many, Other]
};

pub fn get_category_name(category: PluralCategory) -> &'static str {
    ["zero", "one", "two", "few", "many", "other"][category as usize]
}

pub struct PluralRules {
    resolved: Resolved,
    kind: &'static str,
    formatter: Formatter,
}

service!(PluralRules PluralRulesPrototype 0 Throws [
    Prop::method("select", 1, |cx, this, args| with(cx, this, |cx, rules: &PluralRules| {
        let category = rules.formatter.round(Number::from_value(cx, args.get(0))?).category;
        Ok(cx.new_string(get_category_name(category)).into())
    })),
    Prop::method("selectRange", 2, |cx, this, args| with(cx, this, |cx, rules: &PluralRules| {
        let [start, end] = Number::read_range(cx, args)?.map(|number| rules.formatter.round(number));
        let category = if start == end { start.category } else { rules.formatter.get_range_category(&start, &end) };
        Ok(cx.new_string(get_category_name(category)).into())
    })),
]);

impl PluralRules {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<PluralRules> {
        let (resolved, options) = Resolved::new(cx, locales, options, OptionBag::coerce)?;
        let kind = options.get_enum_or_default(cx, "type", &["cardinal", "ordinal"])?;
        let mut notation = Notation::read(cx, options)?;
        notation.read_display(cx, options)?;
        let digits = Digits::read(cx, options, (0, 3), notation)?;
        let mut formatter = Formatter::new(&resolved, "latn", Style::Decimal, notation, digits);
        let create = if kind == "ordinal" { Rules::try_new_ordinal } else { Rules::try_new_cardinal };
        formatter.rules = create((&resolved.locale).into()).ok();
        Ok(PluralRules { resolved, kind, formatter })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        let categories = create_string_array(
            record.cx,
            self.formatter.rules.iter().flat_map(|rules| rules.rules().categories()).map(get_category_name),
        );
        let record = self
            .formatter
            .notation
            .add_resolved_options(record.set("locale", &*self.resolved.get_tag()).set("type", self.kind));
        self.formatter
            .digits
            .describe_rounding(self.formatter.digits.add_resolved_options(record).set("pluralCategories", categories))
    }
}

//! The text of `console.table`.

use crate::{InspectOptions, get_display_width, inspect};
use zipp_vm::*;

/// Each column's heading and cells. A column may end early.
#[derive(Default)]
struct Table(Vec<(String, Vec<String>)>);

impl Table {
    fn get_column(&mut self, heading: &str) -> &mut Vec<String> {
        let at = self.0.iter().position(|column| column.0 == heading).unwrap_or_else(|| {
            self.0.push((heading.into(), Vec::new()));
            self.0.len() - 1
        });
        &mut self.0[at].1
    }

    fn set(&mut self, heading: &str, row: usize, text: String) {
        let cells = self.get_column(heading);
        cells.resize(row, String::new());
        cells.push(text);
    }

    fn render(&self) -> String {
        let widths: Vec<usize> = self
            .0
            .iter()
            .map(|(heading, cells)| {
                cells.iter().chain([heading]).map(|cell| get_display_width(cell)).max().unwrap_or(0)
            })
            .collect();
        let rule = |[left, middle, right]: [&str; 3]| {
            format!(
                "{left}{}{right}",
                widths.iter().map(|width| "─".repeat(width + 2)).collect::<Vec<_>>().join(middle)
            )
        };
        let line = |row: Option<usize>| {
            let cells = self.0.iter().zip(&widths).map(|((heading, cells), width)| {
                let text = row.map_or(Some(heading), |row| cells.get(row)).map_or("", String::as_str);
                format!("│ {text}{} ", " ".repeat(width - get_display_width(text)))
            });
            cells.collect::<String>() + "│\n"
        };
        let body: String = (0..self.0[0].1.len()).map(|row| line(Some(row))).collect();
        format!("{}\n{}{}\n{body}{}", rule(["┌", "┬", "┐"]), line(None), rule(["├", "┼", "┤"]), rule(["└", "┴", "┘"]))
    }
}

fn get_keys(cx: &mut Context, value: Value) -> JsResult<ValueList> {
    Value::from(cx.get_intrinsic(Intrinsic::Object)).invoke(cx, "keys", &[value])?.to_list(cx)
}

pub(crate) fn render(cx: &mut Context, data: Obj, column_filter: Value, options: InspectOptions) -> JsResult<String> {
    let cell = |cx: &mut Context, value: Value| {
        let is_large = value.is_object() && !value.is_array(cx)? && get_keys(cx, value)?.len() > 2;
        let depth = if is_large { -1.0 } else { 0.0 };
        inspect(cx, value, InspectOptions { depth, max_array_length: 3.0, break_length: f64::INFINITY, ..options })
    };
    let (mut table, mut row) = (Table::default(), 0);
    if let Some(class @ ("Map" | "Set")) = data.get_class().map(|class| class.name) {
        table.get_column("(iteration index)");
        cx.iterate(data.into(), |cx, mut item| {
            table.set("(iteration index)", row, cell(cx, row.into())?);
            if class == "Map" {
                table.set("Key", row, item.get(cx, 0).and_then(|key| cell(cx, key))?);
                item = item.get(cx, 1)?;
            }
            table.set("Values", row, cell(cx, item)?);
            row += 1;
            Ok(())
        })?;
        return Ok(table.render());
    }
    let mut primitives = Table::default();
    table.get_column("(index)");
    for (row, &index) in get_keys(cx, data.into())?.iter().enumerate() {
        table.set("(index)", row, index.to_display_string(cx));
        let item = index.to_property_key(cx).and_then(|key| data.get(cx, key))?;
        if !item.is_object() && !column_filter.is_object() {
            primitives.set("Values", row, cell(cx, item)?);
            continue;
        }
        for &name in if column_filter.is_object() { column_filter.to_list(cx)? } else { get_keys(cx, item)? }.iter() {
            let key = name.to_property_key(cx)?;
            let text = if let Some(object) = item.as_object()
                && object.has_own_property(cx, key)?
            {
                object.get(cx, key).and_then(|value| cell(cx, value))?
            } else {
                String::new()
            };
            table.set(&name.to_display_string(cx), row, text);
        }
    }
    table.0[1..].sort_by_key(|column| column.0.parse::<u32>().unwrap_or(u32::MAX));
    table.0.append(&mut primitives.0);
    Ok(table.render())
}

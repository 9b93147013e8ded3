//! Numbers and columns as the reports print them.

/// `1234567` as `1,234,567`.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A share in percent, which rounds to zero only if it is zero.
pub fn percent(part: u64, whole: u64) -> String {
    if whole == 0 {
        return "-".to_owned();
    }
    let share = 100.0 * part as f64 / whole as f64;
    match share {
        _ if part == 0 || share >= 1.0 => format!("{share:.1}%"),
        0.001.. => format!("{share:.3}%"),
        _ => "<0.001%".to_owned(),
    }
}

/// A counter's value in the unit that its key implies.
pub fn quantity(key: &str, value: u64) -> String {
    if key.ends_with("_ns") { format!("{:.1} ms", value as f64 / 1e6) } else { grouped(value) }
}

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Lays rows out in indented columns. Control characters are spelled out, since names come from users' programs.
pub(crate) fn columns<const N: usize>(aligns: [Align; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|i| rows.iter().map(|row| row[i].chars().count()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().zip(aligns).zip(widths).map(|((cell, align), width)| {
            let padding = " ".repeat(width - cell.chars().count());
            match align {
                Align::Left => format!("  {cell}{padding}"),
                Align::Right => format!("  {padding}{cell}"),
            }
        });
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    text
}

fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

//! The report that `--stats` prints.

use crate::format::Align::{self, Left, Right};
use crate::format::{columns, grouped, percent, quantity};
use crate::{Ranking, Snapshot, Total};

const ROW_LIMIT: usize = 20;

impl Snapshot {
    /// Totals, ratios, ranked tables and the busiest sites.
    pub fn to_text(&self) -> String {
        let totals =
            Total::ALL.iter().map(|total| [total.key().to_owned(), quantity(total.key(), self.get(total.key()))]);
        let ratios = self.ratios().map(|ratio| [ratio.title.to_owned(), percent(ratio.part, ratio.whole)]);
        let mut sections = vec![format!("Gantry stats\n{}", columns([Left, Right], totals.chain(ratios)))];
        sections.extend(self.rankings().iter().map(ranking_text));
        sections.extend(self.sites_text());
        sections.extend(self.splits_text());
        sections.join("\n")
    }

    fn sites_text(&self) -> Option<String> {
        let rows = (self.ranked_sites().into_iter())
            .map(|site| [grouped(site.count), site.key, format!("{}:{} in {}", site.file, site.line, site.method)]);
        let rows: Vec<_> = rows.collect();
        (!rows.is_empty()).then(|| section("Top sites", [Right, Left, Left], rows))
    }

    fn splits_text(&self) -> Option<String> {
        let rows = (self.distinct_inlined().into_iter().filter(|call| call.polymorphic))
            .map(|call| [format!("{}:{}", call.file, call.line), format!("{} into {}", call.callee, call.into)]);
        let rows: Vec<_> = rows.collect();
        (!rows.is_empty()).then(|| section("Methods split for a caller", [Left, Left], rows))
    }
}

fn ranking_text(ranking: &Ranking) -> String {
    let rows =
        ranking.rows.iter().map(|row| [grouped(row.count), percent(row.count, ranking.total), row.name.to_owned()]);
    section(&format!("{} ({})", ranking.title, grouped(ranking.total)), [Right, Right, Left], rows.collect())
}

fn section<const N: usize>(title: &str, aligns: [Align; N], rows: Vec<[String; N]>) -> String {
    let rest = match rows.len().saturating_sub(ROW_LIMIT) {
        0 => String::new(),
        more => format!("  and {more} more\n"),
    };
    format!("{title}\n{}{rest}", columns(aligns, rows.into_iter().take(ROW_LIMIT)))
}

//! The shares of each column's values, in training and in this table.

use crate::html::{self, card, count, name, with_legend};
use maud::{Markup, html};
use pml::internal::text::percent;
use pml::{ColumnDrift, Drift, DriftBin};

const MAX_CARDS: usize = 8;
/// Of more bins, those that moved the most are drawn.
const MAX_BARS: usize = 13;

pub(crate) fn section(drift: &Drift) -> Markup {
    let lead = html! {
        "This table against the training rows. Columns that have drifted come first, then the most important."
        @if drift.columns().len() > MAX_CARDS { " These are " (MAX_CARDS) " of " (count(drift.columns().len())) "." }
    };
    let cards = html! {
        (with_legend("", [(5, html! { "Training" }), (0, html! { "This table" })]))
        @if let Some(predictions) = drift.predictions() { (column_card(html! { "The predictions" }, predictions)) }
        @for column in drift.columns().iter().take(MAX_CARDS) { (column_card(name(&column.name), column)) }
    };
    html::section("Drift", Some(lead), "thirds", cards)
}

fn column_card(title: Markup, column: &ColumnDrift) -> Markup {
    let mut bins: Vec<(usize, &DriftBin)> = column.bins.iter().enumerate().collect();
    let moved = |bin: &DriftBin| (bin.now - bin.training).abs();
    bins.sort_by(|a, b| moved(b.1).total_cmp(&moved(a.1)));
    bins.truncate(MAX_BARS);
    bins.sort_by_key(|&(at, _)| at);
    let widest =
        bins.iter().map(|(_, bin)| bin.now.max(bin.training)).fold(f64::MIN_POSITIVE, f64::max);
    let width = |share: f64| format!("width:{:.1}%", 100.0 * share / widest);
    let bars = html! {
        div class="bars pairs" {
            @for (_, bin) in &bins {
                (name(&bin.name))
                span { i class="c5" style=(width(bin.training)) {} i class="c0" style=(width(bin.now)) {} }
                b { (percent(bin.now)) }
            }
        }
    };
    let caption = html! {
        @if column.is_drifted { mark { "drifted" } " " (html::visible(&column.worst)) ". " } @else { "No drift. " }
        "Stability index " (format!("{:.3}", column.psi)) "."
        @if column.bins.len() > MAX_BARS { " Drawn: the " (MAX_BARS) " of " (column.bins.len()) " that moved the most." }
    };
    card(title, bars, caption)
}

//! The page's building blocks. The templates escape every string that they are given.

use maud::{Markup, Render, html};
use pml::internal::text::printable;

/// A user's text with its invisible controls spelt out.
pub(crate) fn visible(text: &str) -> String {
    let spelt = |c: char| match c {
        // These would reorder the text around them, figures included.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => c.escape_unicode().to_string(),
        _ => c.into(),
    };
    printable(text).chars().map(spelt).collect()
}

/// A user's name or label. The style sheet shortens a long one, and hovering shows all of it.
pub(crate) fn name(text: &str) -> Markup {
    let text = visible(text);
    html! { bdi title=(text) { (text) } }
}

/// A count with commas between its thousands.
pub(crate) fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

pub(crate) fn section(title: &str, lead: Option<Markup>, layout: &str, cards: Markup) -> Markup {
    html! {
        section {
            h2 { (title) }
            @if let Some(lead) = lead { p { (lead) } }
            div class={ "cards " (layout) } { (cards) }
        }
    }
}

pub(crate) fn card(title: impl Render, body: impl Render, caption: impl Render) -> Markup {
    html! { figure { h3 { (title) } (body) figcaption { (caption) } } }
}

/// A bar for each name, length and figure. The longest fills the room.
pub(crate) fn bars(rows: impl Iterator<Item = (String, f64, String)>) -> Markup {
    let rows: Vec<_> = rows.collect();
    let longest = rows.iter().map(|row| row.1).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        div class="bars" {
            @for (own, length, figure) in rows {
                (name(&own))
                span { i style=(format!("width:{:.1}%", 100.0 * length.max(0.0) / longest)) {} }
                b { (figure) }
            }
        }
    }
}

/// A plot's `svg` with the key to its colours, each of which is an index into the palette.
pub(crate) fn with_legend(
    svg: impl Render,
    entries: impl IntoIterator<Item = (usize, Markup)>,
) -> Markup {
    html! {
        (svg)
        ul class="legend" {
            @for (colour, words) in entries { li { i class={ "c" (colour) } {} (words) } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_controls_and_direction_marks_become_plain_text() {
        let shown = html! { (visible("<a b=\"c\">&\n\u{202e}é")) }.into_string();
        assert_eq!(shown, r"&lt;a b=&quot;c&quot;&gt;&amp;\n\u{202e}é");
        assert_eq!([7, 1000, 12_003_400].map(count), ["7", "1,000", "12,003,400"]);
    }
}

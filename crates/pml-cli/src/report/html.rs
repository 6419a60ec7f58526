//! The page's building blocks. They take markup; users' words get into it only through [`Text`].

use crate::text::printable;
use std::fmt::{self, Display, Write};

/// Any text, escaped for an element or a quoted attribute.
pub(super) struct Text<'a>(pub(super) &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        printable(self.0).chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            // These would reorder the text around them, figures included.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => c.escape_unicode().fmt(f),
            _ => f.write_char(c),
        })
    }
}

/// A user's name or label. The style sheet shortens a long one, and hovering shows all of it.
pub(super) fn name(text: &str) -> String {
    format!("<bdi title=\"{0}\">{0}</bdi>", Text(text))
}

/// A count with commas between its thousands.
pub(super) fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

pub(super) fn section(title: &str, lead: &str, layout: &str, cards: &str) -> String {
    let lead = if lead.is_empty() { String::new() } else { format!("<p>{lead}</p>") };
    format!(
        "<section><h2>{title}</h2>{lead}<div class=\"cards {layout}\">\n{cards}</div></section>\n"
    )
}

pub(super) fn card(title: &str, body: &str, caption: &str) -> String {
    format!("<figure><h3>{title}</h3>{body}<figcaption>{caption}</figcaption></figure>\n")
}

/// The key to a plot's colours, given in their order.
pub(super) fn legend(entries: impl IntoIterator<Item = (usize, String)>) -> String {
    let entry = |(colour, words)| format!("<li><i class=\"c{colour}\"></i>{words}</li>");
    format!("<ul class=\"legend\">{}</ul>", entries.into_iter().map(entry).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_controls_and_direction_marks_become_plain_text() {
        let shown = Text("<a b=\"c\">'&\n\u{202e}é").to_string();
        assert_eq!(shown, r"&lt;a b=&quot;c&quot;&gt;&#39;&amp;\n\u{202e}é");
        assert_eq!([7, 1000, 12_003_400].map(count), ["7", "1,000", "12,003,400"]);
    }
}

//! Help with misspelt names.

/// The end of a message about an unknown `name`: the nearest known name, else the first few.
pub fn did_you_mean<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    nearest_or_list(name, known, "the choices are")
}

/// [`did_you_mean`], with a `heading` of your own before the list.
pub fn nearest_or_list<S: AsRef<str>>(
    name: &str,
    known: impl IntoIterator<Item = S>,
    heading: &str,
) -> String {
    const SHOWN: usize = 12;
    let known: Vec<S> = known.into_iter().collect();
    if let Some(nearest) = nearest(name, &known) {
        return format!("did you mean {nearest:?}?");
    }
    if known.is_empty() {
        return "there are none".into();
    }
    let shown: Vec<_> =
        known.iter().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    let more = if known.len() > SHOWN { ", ..." } else { "" };
    format!("{heading} {}{more}", shown.join(", "))
}

/// The known name that `name` is likely a misspelling of, by Jaro-Winkler similarity.
pub fn nearest<'a>(name: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let fold = |text: &str| text.trim().chars().take(200).collect::<String>().to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&fold(name), &fold(other));
    let best =
        known.iter().map(AsRef::as_ref).rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.filter(|best| likeness(best) > 0.8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_a_near_name_and_lists_otherwise() {
        assert_eq!(did_you_mean("Speceis", ["sex", "species"]), "did you mean \"species\"?");
        assert_eq!(did_you_mean("zzz", ["a", "b"]), "the choices are \"a\", \"b\"");
    }
}

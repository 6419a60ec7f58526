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
    let fold = |text: &str| text.trim().chars().take(200).collect::<String>().to_lowercase();
    let likeness = |other: &S| strsim::jaro_winkler(&fold(name), &fold(other.as_ref()));
    let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean {:?}?", nearest.as_ref()),
        Some(_) => {
            let shown: Vec<_> =
                known.iter().take(SHOWN).map(|s| format!("{:?}", s.as_ref())).collect();
            let more = if known.len() > SHOWN { ", ..." } else { "" };
            format!("{heading} {}{more}", shown.join(", "))
        }
        None => "there are none".into(),
    }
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

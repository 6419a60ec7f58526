//! Makes the Rust code of the README and the manual documentation tests.

macro_rules! pages {
    ($($module:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../../", $path))] mod $module {})*
    };
}

pages! {
    readme: "README.md",
    boosting: "docs/boosting.md",
    data: "docs/data.md",
    decisions: "docs/decisions.md",
    format: "docs/format.md",
    import: "docs/import.md",
    linear: "docs/linear.md",
    migrating: "docs/migrating.md",
    networks: "docs/networks.md",
    ranking: "docs/ranking.md",
    rust: "docs/rust.md",
    scale: "docs/scale.md",
    targets: "docs/targets.md",
    transformers: "docs/transformers.md",
    tutorial: "docs/tutorial.md",
    unsupervised: "docs/unsupervised.md",
}

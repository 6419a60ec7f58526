//! The report page, and shell completions.

use crate::support::*;

impl Desk {
    /// The page for `words`, checked for what must hold of every page.
    #[track_caller]
    fn page(&self, words: &str) -> String {
        assert_eq!(self.run(&format!("report {words} --out page.html")).0, "Saved page.html\n");
        let page = self.read("page.html");
        let (head, body) = page.split_once("</style>").unwrap();
        assert_has(head, "default-src 'none'");
        assert!(!head.contains("url(") && !head.contains("@import"));
        let known = "head html body main header section figure figcaption aside details summary h1 \
                     h2 h3 p div span ul li dl dt dd table tr th td bdi b i u em small strong mark \
                     svg g path circle text";
        let mut open = vec!["html", "head"];
        for tag in body.split('<').skip(1).map(|rest| rest.split_once('>').unwrap().0) {
            let name = tag.trim_start_matches('/').split(' ').next().unwrap();
            assert!(known.split(' ').any(|known| known == name), "<{tag}>");
            // What is outside the quotes is the tag's name and those of its attributes.
            for attribute in tag.split('"').step_by(2).flat_map(|part| part.split(' ')).skip(1) {
                assert!(!attribute.starts_with("on") && !["src=", "href="].contains(&attribute));
            }
            assert!(name == "bdi" || !(tag.contains("NaN") || tag.contains("inf")), "<{tag}>");
            if tag.starts_with('/') {
                assert_eq!(open.pop(), Some(name));
            } else if !tag.ends_with('/') {
                open.push(name);
            }
        }
        assert!(open.is_empty() && page.len() < 300_000, "{open:?}, {} bytes", page.len());
        page
    }
}

/// What stands between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split_once(end).unwrap().0).collect()
}

fn figures(text: &str, start: &str, end: &str) -> Vec<f64> {
    between(text, start, end)
        .iter()
        .map(|figure| figure.replace(',', "").parse().unwrap())
        .collect()
}

fn card<'a>(page: &'a str, title: &str) -> &'a str {
    between(page, &format!("{title}</h3>"), "</figure>")[0]
}

fn confusion(page: &str) -> Vec<f64> {
    let cells = between(card(page, "Confusion matrix"), "--share:", "<small>");
    cells
        .iter()
        .map(|cell| cell.split_once('>').unwrap().1.replace(',', "").parse().unwrap())
        .collect()
}

#[track_caller]
fn assert_close(shown: f64, exact: f64) {
    assert!((shown - exact).abs() <= 6e-4 * exact.abs(), "{shown} is not {exact}");
}

#[test]
fn a_regression_page_shows_the_scores_of_eval_and_the_true_effects() {
    let desk = Desk::new();
    let y = |row| 10.0 * noise(row, 0) + [0.0, 3.0][row % 2];
    desk.table("t.csv", "idle,x,shop,day,y", 2000, |row| {
        let shop = ["low", "high"][row % 2];
        let day = 1 + row % 27;
        format!("{},{},{shop},2024-03-{day:02},{}", noise(row, 1), noise(row, 0), y(row))
    });
    desk.run("train t.csv --target y --out model --rounds 150");
    let page = desk.page("model t.csv");
    let scores = desk.json("eval model t.csv");
    for (shown, name) in figures(&page, "<strong>", "<").into_iter().zip(["rmse", "mae", "r2"]) {
        assert_close(shown, scores[name].as_f64().unwrap());
    }
    let mean = (0..2000).map(y).sum::<f64>() / 2000.0;
    let variance = (0..2000).map(|row| (y(row) - mean).powi(2)).sum::<f64>() / 2000.0;
    let guesses = figures(&page, "Constant guess</dt><dd>", "<");
    assert_close(guesses[0], variance.sqrt());
    assert_eq!(guesses[2], 0.0);

    assert_eq!(between(card(&page, "Importance"), "title=\"", "\"")[..2], ["x", "shop"]);
    let shop = card(&page, "shop</bdi>");
    let means = figures(shop, "<b>", "<");
    assert!(between(shop, "<bdi title=\"", "\"") == ["high", "low"]);
    assert!((means[0] - means[1] - 3.0).abs() < 0.1, "{means:?}");
    assert_eq!(card(&page, "Predicted against actual").matches("<circle").count(), 1500);
    assert_has(card(&page, "Learning curve"), "Validation rows");
    assert_has(&page, "this page flatters the model");
    assert_eq!(desk.run("report model t.csv --out - --threads 1").0, page);
}

#[test]
fn a_binary_page_follows_the_positive_class_its_threshold_and_weights() {
    let desk = Desk::new();
    desk.table("t.csv", "risk,w,y", 1500, |row| {
        let label = if noise(row, 1) < noise(row, 0).powi(2) / 2.0 { "fraud" } else { "ok" };
        format!("{:.2},{},{label}", noise(row, 0), row % 4)
    });
    desk.run(
        "train t.csv --target y --drop w --out model --positive fraud --threshold 0.2 --rounds 30",
    );
    for words in ["model t.csv", "model t.csv --weight w"] {
        let page = desk.page(words);
        let scores = desk.json(&format!("eval {words}"));
        let score = |name: &str| scores[name].as_f64().unwrap();
        let counts = ["true_positives", "false_negatives", "false_positives", "true_negatives"];
        assert_eq!(confusion(&page), counts.map(score));
        assert_close(figures(&page, "0.2: precision ", ",")[0], score("precision"));
        assert!((figures(card(&page, "ROC curve"), "<b>", "<")[0] - score("auc")).abs() < 6e-4);
        assert_has(card(&page, "Calibration"), ">fraud<");
        // The probability of fraud climbs with the risk, and SVG counts downwards.
        let line = between(card(&page, "risk</bdi>"), "line c0\" d=\"M", "\"")[0];
        let heights: Vec<f64> = line
            .split('L')
            .map(|point| point.split_once(' ').unwrap().1.parse().unwrap())
            .collect();
        assert!(heights[0] > heights[heights.len() - 1] + 100.0, "{heights:?}");
    }
}

#[test]
fn a_rare_level_with_a_strong_effect_is_drawn() {
    let desk = Desk::new();
    desk.table("t.csv", "shop,y", 2000, |row| match row % 80 {
        0 => format!("rare,{}", 5.0 + noise(row, 0)),
        _ => format!("s{},{}", row % 19, noise(row, 0)),
    });
    desk.run("train t.csv --target y --out model --preset plain");
    let page = desk.page("model t.csv");
    let shop = card(&page, "shop</bdi>");
    assert_eq!(between(shop, "<bdi title=\"", "\"")[0], "rare");
    assert_has(shop, "The 12 of 20 levels with the strongest effect");
}

#[test]
fn networks_and_imported_models_get_pages() {
    let desk = Desk::new();
    let network = "--model mlp --hidden 8 --epochs 5 --members 2 --drop-missing-target --out model";
    for (target, expected) in [("species", "ROC curve"), ("body_mass_g", "Error by prediction")] {
        desk.run(&format!("train penguins.csv --target {target} {network}"));
        let page = desk.page("model penguins.csv --drop-missing-target");
        assert_has(card(&page, expected), "<svg");
        assert_has(&page, "Effects of the top columns");
        let curves = between(card(&page, "Learning curve"), "class=\"line", "</path>");
        assert_eq!(curves.iter().map(|line| line.matches('L').count()).collect::<Vec<_>>(), [4, 4]);
    }

    desk.write("model.txt", include_str!("../../../pml-gbdt/tests/fixtures/lightgbm-binary.txt"));
    desk.run("import model.txt --out model");
    desk.table("t.csv", "plain,gappy,sparse,town,store,y", 200, |row| {
        let gappy = 4.0 * noise(row, 0) - 1.0;
        format!("0.5,{gappy},0,town {},7,{}", row % 12, u8::from(gappy > 1.0))
    });
    desk.fails("report model t.csv --out page.html", 2, "name it with --target");
    let page = desk.page("model t.csv --target y");
    assert_eq!(confusion(&page).iter().sum::<f64>(), 200.0);
    assert_has(card(&page, "Learning curve"), "no record of its training");
    assert_has(card(&page, "gappy</bdi>"), "<svg");
}

#[test]
fn names_and_labels_stay_text() {
    let desk = Desk::new();
    let header = "<script>a</script>,\"b\"\" onclick=\"\"c\",</title><img/src=x>";
    desk.table("<u>.csv", header, 300, |row| {
        let labels = ["</svg><iframe>", "&lt;'\u{202e}", "<!--"];
        let label = labels[usize::from(noise(row, 0) > 0.5) + row % 2];
        format!("{},<a href=x>{},{label}", noise(row, 0), row % 2)
    });
    desk.run("train <u>.csv --target </title><img/src=x> --out <b> --preset plain --rounds 9");
    let page = desk.page("<b> <u>.csv");
    for expected in [
        "<title>&lt;/title&gt;&lt;img/src=x&gt;: model report</title>",
        ">&lt;script&gt;a&lt;/script&gt;</bdi></h3>",
        "title=\"b&quot; onclick=&quot;c\"",
        ">&lt;a href=x&gt;1<",
        ">&lt;/svg&gt;&lt;iframe&gt;<",
        r">&amp;lt;'\u{202e}<",
        ">&lt;u&gt;.csv<",
    ] {
        assert_has(&page, expected);
    }
}

#[test]
fn many_classes_columns_and_rows_still_make_a_small_page() {
    let desk = Desk::new();
    desk.table("long.csv", "x,y", 60_000, |row| {
        format!("{:.4},c{}", noise(row, 0), (noise(row, 0) * 38.0 + noise(row, 1) * 2.0) as usize)
    });
    desk.run("train long.csv --target y --out model --preset plain --rounds 2 --leaves 4");
    let page = desk.page("model long.csv");
    let counts = confusion(&page);
    assert_eq!((counts.len(), counts.iter().sum()), (13 * 13, 60_000.0));
    assert_has(&page, "28 others");
    assert_has(card(&page, "ROC curve"), "The 6 commonest of 40 classes");
    assert_has(card(&page, "Importance"), "a random 5,000 rows");

    let names: Vec<String> = (0..400).map(|column| format!("x{column}")).collect();
    desk.table("wide.csv", &format!("{},y", names.join(",")), 200, |row| {
        let cells = (0..400).chain([321]).map(|column| format!("{:.2}", noise(row, column)));
        cells.collect::<Vec<_>>().join(",")
    });
    desk.run("train wide.csv --target y --out model --preset plain --rounds 5");
    let page = desk.page("model wide.csv");
    assert_eq!(between(card(&page, "Importance"), "title=\"", "\"")[0], "x321");
    assert_has(&page, "the first 12 of 400 columns");
}

#[test]
fn odd_tables_make_sound_pages() {
    let desk = Desk::new();
    desk.table("t.csv", "x,y,class", 300, |row| format!("{row},{row}.5,{}", row > 150));
    desk.run("train t.csv --target y --drop class --out number --preset plain --rounds 9");
    desk.run("train t.csv --target class --drop y --out class --preset plain --rounds 9");
    desk.write("one.csv", "x,y,class\n,7,true\n");
    desk.page("number one.csv");
    assert_has(card(&desk.page("class one.csv"), "ROC curve"), "only one class");

    desk.table("wild.csv", "x,y", 400, |row| match row {
        0 => "inf,1e90".into(),
        _ => format!("{row},{}", 400 - row),
    });
    let page = desk.page("number wild.csv");
    assert_has(card(&page, "Predicted against actual"), "Too far out to draw: 1.");
    assert_has(&page, "no better than guessing");
}

#[test]
fn a_failed_report_says_why_and_keeps_the_earlier_page() {
    let desk = Desk::new();
    desk.run("train penguins.csv --target sex --out model --drop-missing-target --preset plain --rounds 3");
    let page = desk.page("model penguins.csv --drop-missing-target");
    desk.write("gap.csv", desk.read("penguins.csv").replacen(",male,", ",,", 1));
    desk.fails("report model gap.csv --out page.html", 1, "drop_missing_target");
    desk.write("unknown.csv", desk.read("penguins.csv").replacen("island", "other", 1));
    desk.fails("report model unknown.csv --out page.html --drop-missing-target", 1, "\"island\"");
    desk.write("empty.csv", desk.read("penguins.csv").lines().next().unwrap());
    desk.fails("report model empty.csv --out page.html", 1, "no rows");
    desk.fails("report model gap.csv --out gap.csv", 2, "would replace an input");
    for command in ["report", "predict", "explain"] {
        let words = format!("{command} model gap.csv --out model/estimator/config.json");
        desk.fails(&words, 2, "would replace an input");
    }
    desk.fails("report model gap.csv --out nowhere/page.html", 1, "nowhere");
    assert_eq!(desk.read("page.html"), page);
}

#[test]
fn completions_know_the_commands_and_every_setting() {
    let desk = Desk::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = desk.run(&format!("completions {shell}")).0;
        ["report", "min-leaf-rows", "batch-size"].iter().for_each(|word| assert_has(&script, word));
    }
    desk.fails("completions dos", 2, "bash");
}

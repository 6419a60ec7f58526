//! Columns of free text.

use crate::support::{Desk, assert_has, noise};

/// Some of 500 filler words around `middle`.
fn sentence(row: usize, middle: &str, separator: &str) -> String {
    let word = |at: u64| {
        let code = (noise(row, at) * 500.0) as u32;
        match separator {
            "" => char::from_u32(0x4e00 + code).unwrap().into(),
            _ => format!("w{code}"),
        }
    };
    [word(1), word(2), word(3), middle.into(), word(4), word(5), word(6)].join(separator)
}

#[test]
fn word_order_is_learnt_in_any_script_by_every_model() {
    let desk = Desk::new();
    for (phrases, separator, model) in [
        (["dog bites man", "man bites dog"], " ", "gbdt"),
        (["狗咬人", "人咬狗"], "", "linear"),
        (["пёс кусает кота", "кота кусает пёс"], " ", "mlp --members 1 --epochs 16"),
    ] {
        let line = |row: usize| {
            format!("{},{}", sentence(row, phrases[row % 2], separator), ["old", "news"][row % 2])
        };
        desk.table("train.csv", "story,y", 800, line);
        desk.table("test.csv", "story,y", 200, |row| line(row + 1000));
        desk.run(&format!("train train.csv --target y --out m --model {model}"));
        assert!(desk.figure("eval m test.csv", "accuracy") > 0.97, "{model}");
    }
}

#[test]
fn text_that_says_nothing_is_not_believed() {
    let desk = Desk::new();
    let line = |row: usize| format!("{},{}", sentence(row, "and", " "), noise(row, 9) < 0.5);
    desk.table("train.csv", "story,y", 400, line);
    desk.table("test.csv", "story,y", 400, |row| line(row + 1000));
    desk.run("train train.csv --target y --out m");
    assert!(desk.figure("eval m test.csv", "log_loss") < 0.72);
}

#[test]
fn explanations_name_the_words() {
    let desk = Desk::new();
    desk.table("train.csv", "review,stars", 300, |row| {
        let (word, stars) = [("dreadful", 1.0), ("fine", 3.0), ("superb", 5.0)][row % 3];
        format!("{},{}", sentence(row, word, " "), stars + noise(row, 9))
    });
    desk.run("train train.csv --target stars --out m");
    desk.write("new.csv", "id,review\n1,a Superb thing\n2,w7 dreadfull w9\n3,\n");
    let words = desk.column("explain m new.csv", "review:words");
    assert!(words[0].starts_with("Superb (+") && words[1].starts_with("dreadfull (-"), "{words:?}");
    assert_eq!(words[2].trim_matches('"'), "");
    assert_has(&desk.run("explain m new.csv").0, "base,review,review:words\n");
}

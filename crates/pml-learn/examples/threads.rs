//! Scores a struct from several threads, which share one pipeline.

#[derive(serde::Serialize)]
struct Penguin {
    bill_length_mm: f64,
    flipper_length_mm: Option<u32>,
}

pub(crate) fn main() -> pml::Result<()> {
    let table = pml::Dataset::from_csv("data/penguins.csv")?.into_frame();
    let table = table.select(&["species", "bill_length_mm", "flipper_length_mm"])?;
    let pipeline = pml::Pipeline::fit(&table.into(), "species")?;
    let workers = [(38.0, 185), (50.0, 195), (48.0, 220)].map(|(bill_length_mm, flipper)| {
        let mut scorer = pipeline.scorer();
        let bird = Penguin { bill_length_mm, flipper_length_mm: Some(flipper) };
        std::thread::spawn(move || scorer.predict(&bird).map(|found| found.value().to_string()))
    });
    for worker in workers {
        println!("{}", worker.join().expect("scoring does not panic")?);
    }
    Ok(())
}

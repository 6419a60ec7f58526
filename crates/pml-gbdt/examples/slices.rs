//! Boosting with this crate alone, on plain slices.

use pml_gbdt::{GbdtClassifier, GbdtSettings, Result, Samples, Target, TrainingData};

/// Learns which points lie within the unit circle, and classifies `points`, two numbers each.
fn inside_the_circle(points: &[f32]) -> Result<Vec<i32>> {
    let x: Vec<f32> = (0..4000).map(|at| 1.5 * ((at * at) as f32).sin()).collect();
    let y: Vec<u32> = x.chunks(2).map(|point| u32::from(point[0].hypot(point[1]) < 1.0)).collect();
    let data = TrainingData::new(Samples::from_rows(&x, 2)?, Target::classes(&y, 2)?)?;
    let model = GbdtClassifier::fit(&data, &GbdtSettings::new().with_rounds(50).with_leaves(8))?;
    model.predict(&Samples::from_rows(points, 2)?)?.to_vec()
}

fn main() -> Result<()> {
    println!("{:?}", inside_the_circle(&[0.2, -0.3, 1.2, 0.9])?);
    Ok(())
}

#[test]
fn points_fall_on_their_side() {
    assert_eq!(
        inside_the_circle(&[0.2, -0.3, 1.2, 0.9, 0.0, 0.8, -1.3, 0.0]).unwrap(),
        [1, 0, 1, 0]
    );
}

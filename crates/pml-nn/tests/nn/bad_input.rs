//! What must fail clearly, and what must work although it is awkward.

use crate::support::{assert_fails, classifier, quadrants};
use pml_model::{DynStateful, Samples, Target, TrainingData};
use pml_nn::layers::*;
use pml_nn::*;
use pml_tensor::{DType, Tensor};

fn start(width: usize) -> Sequential {
    Sequential::new(&[width], SoftmaxCrossEntropy::new(), Adam::new())
}

fn table(values: &[f32], classes: &[u32]) -> TrainingData {
    let samples = Samples::from_rows(values, values.len() / classes.len()).unwrap();
    TrainingData::new(samples, Target::classes(classes, 2).unwrap()).unwrap()
}

#[test]
fn shapes_and_settings_fail_before_training() {
    let trainer = Trainer::new();
    let data = quadrants(10, 0);
    let fails = |model: Sequential, expected| assert_fails(trainer.fit(&model, &data), expected);
    let first = start(4).with_layer(Dense::new(4, 8));
    fails(
        first.clone().with_layer(Dense::new(9, 2)),
        "layer 1 (nn.dense): it takes rows of shape [9], but gets [8]",
    );
    fails(first.clone().with_layer(Residual::new(8).with_layer(Dense::new(8, 2))), "must keep [8]");
    fails(first.clone().with_layer(Dropout::new(1.0)), "layer 1 (nn.dropout): dropout is 1");
    fails(first.clone().with_layer(Dense::new(8, 0)), "from 1 to 2^28 values");
    fails(first, "takes rows of shape [2], but the last layer gives [8]");
    fails(start(2), "takes 2 features, but the rows have 4");
    fails(classifier().with_rate_factor("biases", 2.0), "no parameter is in the group");
    fails(classifier().with_class_weights(vec![1.0]), "1 class weights for 2 classes");
    fails(classifier().with_weights(NamedTensors::new()), "lack \"0.weight\"");
    fails(Sequential::new(&[4], Huber::new(1.0), Sgd::new()), "needs a target of numbers");
    for trainer in [Trainer::new().with_batch_size(0), Trainer::new().with_learning_rate(f64::NAN)]
    {
        assert_fails(trainer.fit(&classifier(), &data), "but must be");
    }
    assert_fails(Trainer::new().with_patience(3).fit(&classifier(), &data), "need validation rows");
}

#[test]
fn bad_cells_are_named() {
    let model = start(2).with_layer(Embedding::new(&[0, 3], 1));
    for bad in [f32::NAN, 3.0, -1.0, 0.5] {
        let data = table(&[0.0, 1.0, 0.0, 2.0, 0.0, bad], &[0, 1, 0]);
        assert_fails(Trainer::new().fit(&model, &data), "row 3, column \"feature 1\"");
        assert_fails(
            model.build(0).unwrap().predict(data.samples()),
            "row 3, column \"feature 1\"",
        );
        assert_fails(
            model.build(0).unwrap().predict_row(&[0.0, bad], &mut Context::new()),
            "feature 1",
        );
    }
}

#[test]
fn a_run_that_blows_up_names_its_epoch_even_on_the_last_step() {
    for epochs in [1, 5] {
        let trainer = Trainer::new().with_epochs(epochs).with_learning_rate(1e30);
        assert_fails(
            trainer.fit(&classifier(), &quadrants(20, 0)),
            "in epoch 1; lower the learning_rate",
        );
    }
}

#[test]
fn a_last_batch_of_one_row_and_a_constant_column_work() {
    let model = start(2).with_layer(BatchNorm::new(2)).with_layer(Dense::new(2, 2));
    let data = table(&[7.0, -1.0, 7.0, 1.0, 7.0, -2.0, 7.0, 2.0, 7.0, 3.0], &[0, 1, 0, 1, 1]);
    let trainer = Trainer::new().with_epochs(200).with_batch_size(4).with_learning_rate(0.02);
    let logits = trainer.fit(&model, &data).unwrap().network().predict(data.samples()).unwrap();
    let classes = logits.as_slice::<f32>().unwrap().chunks(2).map(|row| row[1] > row[0]);
    assert!(classes.eq([false, true, false, true, true]));
}

#[test]
fn logits_of_ninety_give_exact_losses() {
    let binary = Sequential::new(&[1], BinaryCrossEntropy::new(), Sgd::new());
    assert_eq!(binary.loss(&table(&[90.0, -90.0], &[0, 0]), 0).unwrap(), 45.0);
    assert_eq!(start(2).loss(&table(&[90.0, -90.0, 90.0, -90.0], &[0, 1]), 0).unwrap(), 90.0);
}

#[test]
fn a_damaged_network_does_not_load() {
    let whole = classifier().build(0).unwrap().to_state().unwrap();
    let damages = [
        (None, "is missing"),
        (Some(Tensor::zeros(&[3], DType::F32).unwrap()), "must have shape [2]"),
        (Some(Tensor::from(vec![0.0, f32::NAN])), "holds NaN"),
    ];
    for (replacement, expected) in damages {
        let mut state = whole.clone();
        state.tensors.remove("5.bias");
        state.tensors.extend(replacement.map(|tensor| ("5.bias".into(), tensor)));
        assert_fails(state.load::<Network>(&pml_model::Registry::new()), expected);
    }
}

#[test]
fn endless_epochs_are_refused_unless_something_can_end_the_run() {
    let data = quadrants(40, 0);
    let endless = Trainer::new().with_epochs(usize::MAX);
    assert_fails(endless.fit(&classifier(), &data), "must be from 1 to 10000000");
    let stopped = endless.clone().with_callback(|_| Ok(Decision::Stop));
    assert_eq!(stopped.fit(&classifier(), &data).unwrap().history().epochs(), 1);
    endless.with_validation(quadrants(40, 1)).with_patience(1).fit(&classifier(), &data).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_batch_that_cannot_fit_in_memory_is_refused() {
    // Its activations would take 4 TB.
    let wide = start(4).with_layer(Dense::new(4, 1 << 20)).with_layer(Dense::new(1 << 20, 2));
    let rows = 1_000_000;
    let error = Trainer::new().with_batch_size(rows).fit(&wide, &quadrants(rows, 0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}

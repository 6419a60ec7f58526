//! What a run promises.

use crate::support::{assert_fails, classifier, quadrants};
use pml_model::metrics::Metric;
use pml_model::{Control, ErrorKind, Monitor, Samples};
use pml_nn::layers::{BatchNorm, Dense, Dropout};
use pml_nn::*;
use pml_tensor::threads;
use std::sync::{Arc, Mutex};

#[test]
fn one_seed_gives_one_network_at_any_thread_count() {
    let model = classifier().with_gradient_clipping(0.5);
    let data = quadrants(1100, 0);
    let weights = |seed, count| {
        let trainer = Trainer::new().with_epochs(2).with_batch_size(512).with_seed(seed);
        threads::with_count(count, || trainer.fit(&model, &data))
            .unwrap()
            .unwrap()
            .network()
            .weights()
    };
    assert!([3, 16].iter().all(|&count| weights(5, count) == weights(5, 1)));
    assert_ne!(weights(5, 1), weights(6, 1));
}

#[test]
fn shards_add_up_to_the_gradient_of_the_whole_batch() {
    let model = Sequential::new(&[4], SoftmaxCrossEntropy::new(), Sgd::new());
    let model = model.with_layer(Dense::new(4, 700)).with_layer(Dense::new(700, 2));
    let data = quadrants(401, 0);
    let trainer = Trainer::new().with_epochs(1).with_batch_size(401).with_learning_rate(1.0);
    let before = model.build(0).unwrap().weights();
    let after = trainer.fit(&model, &data).unwrap().network().weights();
    for (name, gradient) in model.gradients(&data, 0).unwrap() {
        let [before, after, gradient] =
            [&before[&name], &after[&name], &gradient].map(|all| all.to_vec::<f32>().unwrap());
        assert!(
            (0..before.len()).all(|at| (before[at] - gradient[at] - after[at]).abs() < 1e-5),
            "{name}"
        );
    }
}

#[test]
fn early_stopping_restores_the_best_epoch() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&seen);
    let trainer = Trainer::new().with_epochs(500).with_learning_rate(0.02).with_patience(6);
    let trainer = trainer
        .with_validation(quadrants(300, 1))
        .with_metric(Metric::Auc)
        .with_callback(move |epoch| {
            record.lock().unwrap().push(epoch.network().weights());
            Ok(Decision::Continue)
        });
    let fitted = trainer.fit(&classifier(), &quadrants(300, 0)).unwrap();
    let best = fitted.history().best_epoch().unwrap();
    let scores = fitted.history().scores(Metric::Auc).unwrap();
    assert_eq!(fitted.history().epochs(), best + 6);
    assert!(scores[best - 1] > 0.95 && scores.iter().all(|&score| score <= scores[best - 1]));
    assert_eq!(fitted.network().weights(), seen.lock().unwrap()[best - 1]);
}

#[test]
fn a_resumed_run_ends_on_the_same_bits() {
    let model = classifier().with_layer(BatchNorm::new(2));
    let data = quadrants(300, 0);
    let trainer =
        Trainer::new().with_epochs(12).with_learning_rate(0.1).with_validation(quadrants(50, 1));
    let trainer = trainer.with_schedule(Schedule::on_plateau(1, 0.5).with_warm_up(3));
    let whole = trainer.fit(&model, &data).unwrap();
    assert!(whole.history().learning_rates()[11] < 0.1);

    let bytes = Arc::new(Mutex::new(Vec::new()));
    let saved = Arc::clone(&bytes);
    let broken = trainer.clone().with_callback(move |epoch| {
        *saved.lock().unwrap() = pml_store::to_bytes(&epoch.checkpoint())?;
        Ok(if epoch.history().epochs() == 7 { Decision::Stop } else { Decision::Continue })
    });
    assert_eq!(broken.fit(&model, &data).unwrap().history().epochs(), 7);
    let checkpoint: Checkpoint = pml_store::from_bytes(&bytes.lock().unwrap()).unwrap();
    let resumed = trainer.resume(&model, &data, &checkpoint).unwrap();
    assert_eq!(
        (resumed.network().weights(), resumed.history()),
        (whole.network().weights(), whole.history())
    );

    assert_fails(trainer.resume(&model, &quadrants(300, 2), &checkpoint), "other rows or settings");
    assert_fails(trainer.with_seed(1).resume(&model, &data, &checkpoint), "other rows or settings");
}

#[test]
fn warm_steps_and_rows_allocate_nothing() {
    let model = classifier().with_gradient_clipping(1.0);
    let trainer = Trainer::new().with_epochs(1);
    let allocations = |threads, batches: usize| {
        let data = quadrants(256 * batches, 0);
        let fit = || {
            allocation_counter::measure(|| drop(trainer.fit(&model, &data).unwrap())).count_total
        };
        threads::with_count(threads, fit).unwrap()
    };
    allocations(1, 1);
    assert_eq!(allocations(1, 20), allocations(1, 2));

    let network = model.build(0).unwrap();
    let mut context = Context::new();
    let mut score = || assert_eq!(network.predict_row(&[0.5; 4], &mut context).unwrap().len(), 2);
    score();
    assert_eq!(allocation_counter::measure(score).count_total, 0);
}

#[test]
fn dropout_keeps_the_mean_and_acts_only_in_training() {
    let ones = Samples::from_rows(&[1.0f32; 20_000], 1).unwrap();
    let data =
        pml_model::TrainingData::new(ones, pml_model::Target::numbers(vec![0.0; 20_000]).unwrap())
            .unwrap();
    let model =
        Sequential::new(&[1], AbsoluteError::new(), Sgd::new()).with_layer(Dropout::new(0.3));
    let mean = model.loss(&data, 0).unwrap();
    assert!((mean - 1.0).abs() < 0.02 && mean != model.loss(&data, 1).unwrap());
    assert_eq!(model.build(0).unwrap().predict_row(&[1.0], &mut Context::new()).unwrap(), [1.0]);
}

#[test]
fn initialisations_have_their_variances() {
    for (init, variance) in
        [(Init::He, 2.0 / 300.0), (Init::Xavier, 2.0 / 400.0), (Init::LeCun, 1.0 / 300.0)]
    {
        let model = Sequential::new(&[300], SquaredError::new(), Sgd::new());
        let weights =
            model.with_layer(Dense::new(300, 100).with_init(init)).build(0).unwrap().weights();
        let squares: f32 = weights["0.weight"].to_vec::<f32>().unwrap().iter().map(|x| x * x).sum();
        assert!((squares / 30_000.0 / variance - 1.0).abs() < 0.03, "{init:?}");
    }
}

#[test]
fn a_monitor_cancels_and_threads_can_share_a_network() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(Network, Sequential, Trainer, Context, Checkpoint)>();
    let trainer = Trainer::new().with_monitor(Monitor::new(|_| Control::Cancel));
    assert_eq!(
        trainer.fit(&classifier(), &quadrants(9, 0)).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn a_run_that_is_out_of_time_ends_its_schedule_and_stops() {
    let trainer = Trainer::new().with_epochs(50).with_schedule(Schedule::cosine());
    let hurried = internal::with_time_limit(trainer, f64::MIN_POSITIVE);
    let fitted = hurried.fit(&classifier(), &quadrants(100, 0)).unwrap();
    assert_eq!(fitted.history().learning_rates(), [0.0]);
}

//! Every layer, loss and optimizer against `fixtures/make.py` and against finite differences.

use pml_model::{Samples, Target, TrainingData};
use pml_nn::layers::*;
use pml_nn::*;
use pml_store::{SavedModel, TensorFile};
use pml_tensor::Tensor;
use std::sync::LazyLock;

static RECORDED: LazyLock<TensorFile> = LazyLock::new(|| {
    TensorFile::from_bytes(include_bytes!("../fixtures/pytorch.safetensors")).unwrap()
});

fn recorded(case: &str, part: &str) -> NamedTensors {
    let prefix = format!("{case}/{part}/");
    let names = RECORDED
        .tensors()
        .filter_map(|info| Some((info.name(), info.name().strip_prefix(&prefix)?)));
    names.map(|(full, name)| (name.into(), RECORDED.tensor(full).unwrap())).collect()
}

fn floats(tensor: &Tensor) -> Vec<f32> {
    tensor.to_vec().unwrap()
}

fn data(case: &str) -> TrainingData {
    let column = |name| floats(&RECORDED.tensor(name).unwrap()).into_iter().map(f64::from);
    let classes = |count: u32| {
        Target::classes(
            &column("classes").map(|class| class as u32 % count).collect::<Vec<_>>(),
            count as usize,
        )
    };
    let target = match case {
        "squared" | "absolute" | "huber" => Target::numbers(column("numbers").collect()),
        "binary" => classes(2),
        _ => classes(3),
    };
    let samples = Samples::from_matrix(&RECORDED.tensor("x").unwrap()).unwrap();
    let data = TrainingData::new(samples, target.unwrap()).unwrap();
    if case == "weighted" { data.with_weights(column("weights").collect()).unwrap() } else { data }
}

fn smoothed() -> SoftmaxCrossEntropy {
    SoftmaxCrossEntropy::new().with_label_smoothing(0.1)
}

fn around(start: Sequential, middle: impl Layer + 'static, outputs: usize) -> Sequential {
    start.with_layer(Dense::new(4, 5)).with_layer(middle).with_layer(Dense::new(5, outputs))
}

fn layer(middle: impl Layer + 'static) -> Sequential {
    around(Sequential::new(&[4], smoothed(), Sgd::new()), middle, 3)
}

fn optimizer(optimizer: impl Optimizer + 'static) -> Sequential {
    around(Sequential::new(&[4], smoothed(), optimizer), Activation::Tanh, 3)
}

fn loss(loss: impl Loss + 'static, outputs: usize) -> Sequential {
    around(Sequential::new(&[4], loss, Sgd::new()), Activation::Tanh, outputs)
}

fn cases() -> impl Iterator<Item = (&'static str, Sequential)> {
    let start = |shape: &[usize]| Sequential::new(shape, smoothed(), Sgd::new());
    let branch =
        Residual::new(5).with_layer(Dense::new(5, 3).with_bias(None)).with_layer(Activation::Tanh);
    let groups = optimizer(AdamW::new().with_weight_decay(0.5)).with_decay_factor("bias", 0.0);
    let periodic = start(&[4]).with_layer(Dense::new(4, 3)).with_layer(Periodic::new(3, 2, 1.0));
    let cases = [
        ("relu", layer(Activation::Relu)),
        ("leaky_relu", layer(Activation::LeakyRelu(0.1))),
        ("gelu", layer(Activation::Gelu)),
        ("silu", layer(Activation::Silu)),
        ("selu", layer(Activation::Selu)),
        ("mish", layer(Activation::Mish)),
        ("tanh", layer(Activation::Tanh)),
        ("sigmoid", layer(Activation::Sigmoid)),
        ("softmax", layer(Softmax::new())),
        ("dropout", layer(Dropout::new(0.0))),
        ("batch_norm", layer(BatchNorm::new(5))),
        ("layer_norm", layer(LayerNorm::new(5))),
        ("scale", layer(Scale::new(5))),
        ("residual", layer(branch.with_layer(Dense::new(3, 5)))),
        (
            "embedding",
            start(&[4]).with_layer(Embedding::new(&[0, 3, 0, 0], 2)).with_layer(Dense::new(5, 3)),
        ),
        ("periodic", periodic.with_layer(Dense::new(9, 3))),
        ("flatten", start(&[2, 2]).with_layer(Flatten::new()).with_layer(Dense::new(4, 3))),
        ("momentum", optimizer(Sgd::new().with_momentum(0.9).with_weight_decay(0.1))),
        ("nesterov", optimizer(Sgd::new().with_momentum(0.9).with_nesterov(true))),
        ("adam", optimizer(Adam::new().with_weight_decay(0.1))),
        ("adamw", optimizer(AdamW::new().with_betas([0.8, 0.95]).with_weight_decay(0.1))),
        (
            "rmsprop",
            optimizer(RmsProp::new().with_alpha(0.9).with_momentum(0.5).with_weight_decay(0.1)),
        ),
        ("groups", groups.with_rate_factor("0", 3.0).with_rate_factor("bias", 0.1)),
        ("clipping", optimizer(Sgd::new()).with_gradient_clipping(0.4)),
        ("squared", loss(SquaredError::new(), 1)),
        ("absolute", loss(AbsoluteError::new(), 1)),
        ("huber", loss(Huber::new(0.5), 1)),
        ("binary", loss(BinaryCrossEntropy::new().with_label_smoothing(0.1), 1)),
        ("weighted", loss(SoftmaxCrossEntropy::new(), 3).with_class_weights(vec![1.0, 3.0, 0.5])),
    ];
    cases.into_iter().map(|(case, model)| (case, model.with_weights(recorded(case, "first"))))
}

#[track_caller]
fn assert_close(case: &str, found: &NamedTensors, expected: &NamedTensors) {
    assert!(
        !found.is_empty() && found.keys().eq(expected.keys()),
        "{case}: {found:?} against {expected:?}"
    );
    for (name, tensor) in found {
        assert_eq!(tensor.shape(), expected[name].shape(), "{case}: {name}");
        for (found, expected) in floats(tensor).iter().zip(floats(&expected[name])) {
            assert!((found - expected).abs() < 1e-4, "{case}: {name} has {found}, not {expected}");
        }
    }
}

#[test]
fn outputs_gradients_and_twenty_steps_match_pytorch() {
    let trainer = Trainer::new()
        .with_epochs(5)
        .with_batch_size(8)
        .with_learning_rate(0.02)
        .with_shuffle(false);
    for (case, model) in cases() {
        let data = data(case);
        let figures = NamedTensors::from([
            ("outputs".into(), model.build(0).unwrap().predict(data.samples()).unwrap()),
            ("loss".into(), Tensor::scalar(model.loss(&data, 0).unwrap() as f32)),
        ]);
        assert_close(case, &figures, &recorded(case, "figures"));
        assert_close(case, &model.gradients(&data, 0).unwrap(), &recorded(case, "gradients"));
        assert_close(
            case,
            &trainer.fit(&model, &data).unwrap().network().weights(),
            &recorded(case, "last"),
        );
    }
}

#[test]
fn every_backward_matches_finite_differences() {
    const NUDGE: f32 = 5e-4;
    for (case, model) in cases().chain([("dropout", layer(Dropout::new(0.4)))]) {
        let data = data(case);
        let weights = model.build(3).unwrap().weights();
        let level = model.loss(&data, 3).unwrap();
        for (name, gradient) in model.gradients(&data, 3).unwrap() {
            for (at, found) in floats(&gradient).into_iter().enumerate() {
                let [above, below] = [NUDGE, -NUDGE].map(|nudge| {
                    let mut weights = weights.clone();
                    weights.get_mut(&name).unwrap().as_mut_slice::<f32>().unwrap()[at] += nudge;
                    model.clone().with_weights(weights).loss(&data, 3).unwrap()
                });
                // If a nudge crosses a kink, only the other side has the slope.
                let slopes = [(above - below) / 2.0, above - level, level - below]
                    .map(|rise| rise as f32 / NUDGE);
                let is_close = slopes.iter().any(|slope| (found - slope).abs() < 1e-3);
                assert!(is_close, "{case}: {name}[{at}] has {found}, not {slopes:?}");
            }
        }
    }
}

#[test]
fn every_layer_is_saved_and_scores_a_row_alone_as_in_a_batch() {
    let rows = floats(&RECORDED.tensor("x").unwrap());
    let mut context = Context::new();
    for (case, model) in cases() {
        let network = model.build(0).unwrap();
        let saved = SavedModel::from_bytes(&pml_store::to_bytes(&network).unwrap()).unwrap();
        assert!(saved.root().tensors().map(|(name, _)| name).eq(network.weights().keys()));
        let loaded: Network = saved.load(&pml_model::Registry::new()).unwrap();
        let alone =
            rows.chunks(4).flat_map(|row| loaded.predict_row(row, &mut context).unwrap().to_vec());
        assert_eq!(
            alone.collect::<Vec<_>>(),
            floats(&network.predict(data(case).samples()).unwrap()),
            "{case}"
        );
    }
}

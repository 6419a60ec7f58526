//! `#[derive(Stateful)]`, through the state that it writes.

use pml_model::{DynStateful, Registry, Stateful};
use pml_tensor::Tensor;
use std::sync::Arc;

// Stands in for `pml-learn`, whose derive names `::pml`.
extern crate pml_model as pml;

trait Layer: DynStateful {}

#[derive(Debug, PartialEq, Stateful)]
#[stateful(kind = "test.scale")]
struct Scale(f64);

#[derive(pml::internal::through_pml::Stateful)]
#[stateful(kind = "test.relu")]
struct Relu;

impl Layer for Scale {}
impl Layer for Relu {}

type Weights = Tensor;

#[derive(Stateful)]
#[stateful(kind = "test.network", version = 3, check = Self::finish)]
struct Network {
    r#type: String,
    widths: Vec<usize>,
    #[stateful(key = "weight")]
    renamed: Tensor,
    biases: Vec<Option<pml_tensor::Tensor>>,
    extra: Option<Vec<Tensor>>,
    #[stateful(tensor)]
    aliased: Weights,
    #[stateful(values)]
    edges: Vec<Vec<f32>>,
    #[stateful(nested)]
    layers: Vec<Box<dyn Layer>>,
    #[stateful(nested)]
    head: Option<Arc<Wrapper<Scale>>>,
    #[stateful(default)]
    added_later: u32,
    #[stateful(skip)]
    total_width: usize,
}

#[derive(Debug, PartialEq, Stateful)]
#[stateful(kind = "test.wrapper", crate = "pml")]
struct Wrapper<T: Stateful> {
    #[stateful(nested)]
    inner: T,
}

impl Network {
    fn new() -> Self {
        let tensor = |value: f32| Tensor::from(vec![value]);
        Self {
            r#type: "mlp".into(),
            widths: vec![2, 3],
            renamed: tensor(1.0),
            biases: vec![None, Some(tensor(2.0))],
            extra: Some(Vec::new()),
            aliased: tensor(3.0),
            edges: vec![vec![f32::INFINITY], Vec::new()],
            layers: vec![Box::new(Scale(0.5)), Box::new(Relu)],
            head: Some(Arc::new(Wrapper { inner: Scale(2.0) })),
            added_later: 7,
            total_width: 0,
        }
    }

    fn finish(&mut self) -> Result<(), &'static str> {
        self.total_width = self.widths.iter().sum();
        if self.widths.is_empty() { Err("there are no widths") } else { Ok(()) }
    }
}

fn registry() -> Registry {
    Registry::new()
        .with::<dyn Layer, Scale>(|x| Box::new(x))
        .with::<dyn Layer, Relu>(|x| Box::new(x))
}

#[test]
fn each_field_is_saved_in_its_place_and_comes_back() {
    let network = Network::new();
    let state = Network::new().to_state().unwrap();
    assert_eq!((state.kind.as_str(), state.version), ("test.network", 3));
    assert!(state.tensors.keys().eq(["aliased", "biases.1", "edges.0", "edges.1", "weight"]));
    assert!(state.children.keys().eq(["head", "layers.0", "layers.1"]));
    assert!(state.settings["type"] == "mlp" && !state.settings.contains_key("total_width"));

    let loaded: Network = state.load(&registry()).unwrap();
    assert_eq!((loaded.r#type, loaded.widths), (network.r#type, network.widths));
    assert_eq!((loaded.renamed, loaded.aliased), (network.renamed, network.aliased));
    assert_eq!((loaded.biases, loaded.extra), (network.biases, network.extra));
    assert_eq!((loaded.edges, loaded.head), (network.edges, network.head));
    assert!(loaded.layers.iter().map(|layer| layer.kind()).eq(["test.scale", "test.relu"]));
    assert_eq!((loaded.added_later, loaded.total_width), (7, 5));
}

#[test]
fn only_a_default_field_may_be_missing() {
    let whole = Network::new().to_state().unwrap();
    for key in whole.settings.keys().chain(whole.tensors.keys()).chain(whole.children.keys()) {
        let mut state = whole.clone();
        let _ = (state.settings.remove(key), state.tensors.remove(key), state.children.remove(key));
        match state.load::<Network>(&registry()) {
            Ok(loaded) => assert_eq!((key.as_str(), loaded.added_later), ("added_later", 0)),
            Err(error) => assert!(error.message().contains(&format!("{key:?}")), "{error}"),
        }
    }
}

#[test]
fn a_failed_check_a_false_length_and_an_unknown_kind_are_errors() {
    let error = |network: Network, biases: u64, registry: Registry| {
        let mut state = network.to_state().unwrap();
        state.settings.insert("biases".into(), biases.into());
        state.load::<Network>(&registry).err().unwrap().to_string()
    };
    let empty = Network { widths: Vec::new(), ..Network::new() };
    assert_eq!(error(empty, 2, registry()), "cannot load \"test.network\": there are no widths");
    assert!(error(Network::new(), u32::MAX.into(), registry()).contains("\"biases.2\" is missing"));
    assert!(error(Network::new(), 2, Registry::new()).contains("\"test.scale\" is unknown"));
}

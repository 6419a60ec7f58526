//! Building a graph by writing arithmetic on its values.

use super::proto::{self, Attribute, DataType, Node, Tensor, ValueInfo};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Sub};

/// The operators that belong to the domain `ai.onnx.ml`.
const ML_OPERATORS: [&str; 2] = ["LabelEncoder", "TreeEnsemble"];
pub(super) const ML_DOMAIN: &str = "ai.onnx.ml";

pub(super) struct Graph {
    proto: RefCell<proto::Graph>,
    /// That of each value.
    names: RefCell<Vec<String>>,
    inputs: RefCell<HashMap<String, usize>>,
    /// Starts the names of inner values, and that of no input.
    prefix: String,
}

/// A tensor in a graph, mostly of shape `[N, width]`.
#[derive(Clone, Copy)]
pub(super) struct Value<'g> {
    pub(super) graph: &'g Graph,
    id: usize,
    pub(super) of: DataType,
}

impl Graph {
    pub(super) fn new(columns: &[&str]) -> Self {
        let mut prefix = String::from("pml_");
        while columns.iter().any(|name| name.starts_with(&prefix)) {
            prefix.push('_');
        }
        let proto = proto::Graph { name: "pipeline".into(), ..Default::default() };
        Self { proto: proto.into(), names: RefCell::default(), inputs: RefCell::default(), prefix }
    }

    pub(super) fn finish(self) -> proto::Graph {
        self.proto.into_inner()
    }

    fn value(&self, name: Option<&str>, of: DataType) -> Value<'_> {
        let mut names = self.names.borrow_mut();
        let id = names.len();
        names.push(name.map_or_else(|| format!("{}{id}", self.prefix), String::from));
        Value { graph: self, id, of }
    }

    /// A column of shape `[N, 1]`. Asking again gives the same one.
    pub(super) fn input(&self, name: &str, of: DataType) -> Value<'_> {
        let mut inputs = self.inputs.borrow_mut();
        let id = *inputs.entry(name.into()).or_insert_with(|| {
            self.proto.borrow_mut().input.push(ValueInfo::rows(name, of, Some(1)));
            self.value(Some(name), of).id
        });
        Value { graph: self, id, of }
    }

    /// Of shape `[N, width]`, or without a width `[N]`.
    pub(super) fn output(&self, name: &str, value: Value<'_>, width: Option<usize>) {
        let shape = Vec::from_iter([-1].into_iter().chain(width.map(|width| width as i64)));
        let shaped = value.reshape(&shape);
        let named = self.value(Some(name), value.of);
        self.push("Identity", &[shaped], &[named], Vec::new());
        self.proto.borrow_mut().output.push(ValueInfo::rows(name, value.of, width));
    }

    pub(super) fn constant(&self, of: DataType, mut tensor: Tensor) -> Value<'_> {
        let value = self.value(None, of);
        tensor.name = value.name();
        self.proto.borrow_mut().initializer.push(tensor);
        value
    }

    /// Row-major `values` of this `shape`.
    pub(super) fn numbers(&self, of: DataType, values: &[f64], shape: &[usize]) -> Value<'_> {
        let mut tensor = Tensor::numbers(of, values);
        tensor.dims = shape.iter().map(|&size| size as i64).collect();
        self.constant(of, tensor)
    }

    pub(super) fn doubles(&self, values: &[f64]) -> Value<'_> {
        self.numbers(DataType::Double, values, &[values.len()])
    }

    pub(super) fn integers(&self, values: &[i64]) -> Value<'_> {
        self.constant(DataType::Int64, Tensor::integers(values))
    }

    fn push(
        &self,
        operator: &str,
        inputs: &[Value<'_>],
        outputs: &[Value<'_>],
        attribute: Vec<Attribute>,
    ) {
        self.proto.borrow_mut().node.push(Node {
            input: inputs.iter().map(|value| value.name()).collect(),
            output: outputs.iter().map(|value| value.name()).collect(),
            op_type: operator.into(),
            attribute,
            domain: if ML_OPERATORS.contains(&operator) { ML_DOMAIN.into() } else { String::new() },
        });
    }

    /// The result of an operator that has one, of the type `of`.
    pub(super) fn node(
        &self,
        operator: &str,
        inputs: &[Value<'_>],
        attributes: Vec<Attribute>,
        of: DataType,
    ) -> Value<'_> {
        let output = self.value(None, of);
        self.push(operator, inputs, &[output], attributes);
        output
    }
}

/// One or more `values` side by side.
pub(super) fn concat<'g>(values: &[Value<'g>]) -> Value<'g> {
    values[0].graph.node("Concat", values, vec![Attribute::int("axis", 1)], values[0].of)
}

/// A value, or a number that takes the type of the value beside it.
pub(super) trait Operand<'g>: Copy {
    fn beside(self, other: Value<'g>) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn beside(self, _: Value<'g>) -> Value<'g> {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn beside(self, other: Value<'g>) -> Value<'g> {
        other.graph.numbers(other.of, &[self], &[])
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'g, T: Operand<'g>> $operator<T> for Value<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(stringify!($operator), other)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<'g> Value<'g> {
    fn name(self) -> String {
        self.graph.names.borrow()[self.id].clone()
    }

    pub(super) fn unary(self, operator: &str) -> Self {
        self.graph.node(operator, &[self], Vec::new(), self.of)
    }

    pub(super) fn binary(self, operator: &str, other: impl Operand<'g>) -> Self {
        self.graph.node(operator, &[self, other.beside(self)], Vec::new(), self.of)
    }

    /// By `Less`, `Equal` or the like.
    pub(super) fn is(self, comparison: &str, other: impl Operand<'g>) -> Self {
        Self { of: DataType::Bool, ..self.binary(comparison, other) }
    }

    pub(super) fn is_nan(self) -> Self {
        Self { of: DataType::Bool, ..self.unary("IsNaN") }
    }

    pub(super) fn is_finite(self) -> Self {
        self.unary("Abs").is("Less", f64::INFINITY)
    }

    /// With `other` in its place where `condition` holds.
    pub(super) fn unless(self, condition: Self, other: impl Operand<'g>) -> Self {
        self.graph.node("Where", &[condition, other.beside(self), self], Vec::new(), self.of)
    }

    /// NaN stays NaN, which `Clip` does not promise.
    pub(super) fn clamp(self, low: f64, high: f64) -> Self {
        self.unless(self.is("Less", low), low).unless(self.is("Greater", high), high)
    }

    pub(super) fn floor(self) -> Self {
        self.unary("Floor")
    }

    pub(super) fn cast(self, to: DataType) -> Self {
        self.graph.node("Cast", &[self], vec![Attribute::int("to", to as i64)], to)
    }

    pub(super) fn rounded_to_f32(self) -> Self {
        self.cast(DataType::Float).cast(DataType::Double)
    }

    pub(super) fn reshape(self, shape: &[i64]) -> Self {
        self.binary("Reshape", self.graph.integers(shape))
    }

    /// Its rows at `indices`, which may be whole numbers of any type.
    pub(super) fn gather(self, indices: Self) -> Self {
        self.binary("Gather", indices.cast(DataType::Int64))
    }

    pub(super) fn columns(self, indices: impl IntoIterator<Item = usize>) -> Self {
        let indices = self.graph.integers(&Vec::from_iter(indices.into_iter().map(|at| at as i64)));
        self.graph.node("Gather", &[self, indices], vec![Attribute::int("axis", 1)], self.of)
    }

    /// Along `axis`, which is kept.
    pub(super) fn sum(self, axis: i64) -> Self {
        self.binary("ReduceSum", self.graph.integers(&[axis]))
    }

    /// The `count` least values of each row and their columns. Of equal ones the first wins.
    pub(super) fn least(self, count: usize) -> [Self; 2] {
        let outputs = [self.of, DataType::Int64].map(|of| self.graph.value(None, of));
        let inputs = [self, self.graph.integers(&[count as i64])];
        self.graph.push("TopK", &inputs, &outputs, vec![Attribute::int("largest", 0)]);
        outputs
    }

    /// From one raw score, the probabilities of two classes.
    pub(super) fn logistic_pair(self) -> Self {
        concat(&[self * 0.0, self]).unary("Softmax")
    }
}

//! The messages of ONNX that a pipeline needs, with the field numbers of `onnx.proto`.

use prost::Message;

#[derive(Message)]
pub(super) struct Model {
    #[prost(int64, tag = "1")]
    pub(super) ir_version: i64,
    #[prost(string, tag = "2")]
    pub(super) producer_name: String,
    #[prost(message, optional, tag = "7")]
    pub(super) graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub(super) opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub(super) metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, tag = "1")]
    pub(super) domain: String,
    #[prost(int64, tag = "2")]
    pub(super) version: i64,
}

#[derive(Message)]
pub(super) struct Entry {
    #[prost(string, tag = "1")]
    pub(super) key: String,
    #[prost(string, tag = "2")]
    pub(super) value: String,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub(super) node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(message, repeated, tag = "5")]
    pub(super) initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub(super) input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub(super) output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub(super) input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub(super) output: Vec<String>,
    #[prost(string, tag = "4")]
    pub(super) op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub(super) attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub(super) domain: String,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    i: Option<i64>,
    #[prost(message, optional, tag = "5")]
    t: Option<Tensor>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

impl Attribute {
    pub(super) fn int(name: &str, value: i64) -> Self {
        Self { name: name.into(), i: Some(value), kind: 2, ..Self::default() }
    }

    pub(super) fn tensor(name: &str, value: Tensor) -> Self {
        Self { name: name.into(), t: Some(value), kind: 4, ..Self::default() }
    }

    pub(super) fn ints(name: &str, ints: Vec<i64>) -> Self {
        Self { name: name.into(), ints, kind: 7, ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DataType {
    Float = 1,
    Uint8 = 2,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Double = 11,
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub(super) dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(string, repeated, tag = "6")]
    string_data: Vec<String>,
    #[prost(string, tag = "8")]
    pub(super) name: String,
    #[prost(bytes, tag = "9")]
    raw_data: Vec<u8>,
}

impl Tensor {
    /// With one axis. Each of the `values` must fit the type, which is not `String`.
    pub(super) fn numbers(of: DataType, values: &[f64]) -> Self {
        let mut raw_data = Vec::new();
        for &value in values {
            match of {
                DataType::Double => raw_data.extend(value.to_le_bytes()),
                DataType::Float => raw_data.extend((value as f32).to_le_bytes()),
                DataType::Int64 => raw_data.extend((value as i64).to_le_bytes()),
                _ => raw_data.push(value as u8),
            }
        }
        Self { dims: vec![values.len() as i64], data_type: of as i32, raw_data, ..Self::default() }
    }

    /// For those that a float may not hold.
    pub(super) fn integers(values: &[i64]) -> Self {
        let raw_data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self {
            dims: vec![values.len() as i64],
            data_type: DataType::Int64 as i32,
            raw_data,
            ..Self::default()
        }
    }

    pub(super) fn strings(string_data: Vec<String>) -> Self {
        let dims = vec![string_data.len() as i64];
        Self { dims, data_type: DataType::String as i32, string_data, ..Self::default() }
    }
}

#[derive(Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(message, optional, tag = "2")]
    of: Option<Type>,
}

#[derive(Message)]
struct Type {
    #[prost(message, optional, tag = "1")]
    tensor_type: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}

impl ValueInfo {
    /// Of shape `[N, width]`, or without a width `[N]`.
    pub(super) fn rows(name: &str, of: DataType, width: Option<usize>) -> Self {
        let rows = Dimension { dim_value: None, dim_param: Some("N".into()) };
        let width = width.map(|width| Dimension { dim_value: Some(width as i64), dim_param: None });
        let shape = Some(Shape { dim: [rows].into_iter().chain(width).collect() });
        let tensor_type = Some(TensorType { elem_type: of as i32, shape });
        Self { name: name.into(), of: Some(Type { tensor_type }) }
    }
}

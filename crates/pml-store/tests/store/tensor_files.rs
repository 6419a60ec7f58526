use crate::models::{assert_fails, entries, scratch};
use pml_store::{TensorFile, TensorWriter};
use pml_tensor::{DType, Rng, Tensor};
use std::fs;
use std::path::Path;

/// A file as another writer might make it: `(name, dtype, shape, data)`, in this order.
fn foreign(tensors: &[(&str, &str, &[usize], &[u8])]) -> Vec<u8> {
    let mut header = serde_json::Map::new();
    let mut data = Vec::<u8>::new();
    for &(name, dtype, shape, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        let entry = serde_json::json!({"dtype": dtype, "shape": shape, "data_offsets": offsets});
        header.insert(name.into(), entry);
        data.extend(bytes);
    }
    with_header(&serde_json::to_string(&header).unwrap(), &data)
}

fn with_header(json: &str, data: &[u8]) -> Vec<u8> {
    let json = format!("{json:0$}", json.len().next_multiple_of(8));
    [&(json.len() as u64).to_le_bytes(), json.as_bytes(), data].concat()
}

fn every_way(path: &Path) -> [pml_tensor::Result<TensorFile>; 3] {
    // SAFETY: the tests change no file while it is open.
    let mapped = unsafe { TensorFile::map(path) };
    [TensorFile::open(path), mapped, TensorFile::from_bytes(fs::read(path).unwrap())]
}

#[test]
fn tensors_and_views_come_back_however_the_file_is_opened() {
    let (parent, path) = scratch();
    let table = Tensor::from_vec((0..6).map(f64::from).collect(), &[3, 2]).unwrap();
    let writer = TensorWriter::new()
        .with_tensor("flags \"é\"", &vec![true, false, true].into())
        .with_tensor("column", &table.select(1, 1).unwrap())
        .with_tensor("scalar", &Tensor::from_vec(vec![7i32], &[]).unwrap())
        .with_tensor("none", &Tensor::from_vec(Vec::<f32>::new(), &[0, 4]).unwrap())
        .with_metadata("format", "pt");
    writer.save(&path).unwrap();
    assert!(!cfg!(unix) || entries(parent.path()) == ["model"]);
    for (way, file) in every_way(&path).map(Result::unwrap).into_iter().enumerate() {
        assert_eq!(file.metadata()["format"], "pt");
        assert_eq!(
            file.tensor("flags \"é\"").unwrap().to_vec::<bool>().unwrap(),
            [true, false, true]
        );
        assert_eq!(file.tensor("scalar").unwrap().to_vec::<i32>().unwrap(), [7]);
        assert_eq!(file.tensor("none").unwrap().shape(), [0, 4]);
        assert_fails(file.tensor("colunm"), "did you mean \"column\"?");
        let tail = file.tensor("column").unwrap().slice(0, 1..3).unwrap();
        assert_eq!(tail.is_mapped(), way == 1);
        drop(file);
        TensorWriter::new().save(&path).unwrap();
        assert_eq!(tail.to_vec::<f64>().unwrap(), [3.0, 5.0]);
    }
}

#[test]
fn the_order_of_adding_does_not_change_the_bytes() {
    let tensors: [(&str, Tensor); 3] =
        [("a", vec![1u8; 3].into()), ("b", vec![1.0f64].into()), ("c", vec![1i32].into())];
    let bytes = |order: [usize; 3]| {
        let add = |writer: TensorWriter, at: usize| {
            writer.with_tensor(tensors[at].0, &tensors[at].1).with_metadata(tensors[at].0, "x")
        };
        order.into_iter().fold(TensorWriter::new(), add).to_bytes()
    };
    assert_eq!(bytes([0, 1, 2]).unwrap(), bytes([2, 0, 1]).unwrap());
    let file = bytes([0, 1, 2]).unwrap();
    assert_eq!(file.len() % 64, 15);
    assert!(file.ends_with(&[&1f64.to_le_bytes()[..], &[1, 0, 0, 0], &[1; 3]].concat()));
    assert_fails(bytes([0, 1, 0]), "\"a\" is taken");
}

#[test]
fn misaligned_data_and_foreign_dtypes_are_read() {
    let (_parent, path) = scratch();
    let bytes = foreign(&[
        ("flags", "BOOL", &[3], &[0, 1, 7]),
        ("wide", "F64", &[1], &1.5f64.to_le_bytes()),
        ("short", "I16", &[2], &[0xff, 0xff, 2, 0]),
        ("count", "U32", &[], &[0xff; 4]),
        ("huge", "U64", &[1], &[0xff; 8]),
        ("tiny", "F8_E4M3", &[2], &[1, 2]),
        ("half", "F16", &[1], &[0, 0x3c]),
        ("axes", "U8", &[1; 9], &[0]),
    ]);
    fs::write(&path, bytes).unwrap();
    for file in every_way(&path).map(Result::unwrap) {
        let tensor = |name| file.tensor(name).unwrap();
        assert_eq!(tensor("flags").to_vec::<bool>().unwrap(), [false, true, true]);
        assert_eq!(tensor("wide").to_vec::<f64>().unwrap(), [1.5]);
        assert_eq!(tensor("short").to_vec::<i32>().unwrap(), [-1, 2]);
        assert_eq!(tensor("count").to_vec::<i64>().unwrap(), [i64::from(u32::MAX)]);
        assert_eq!(tensor("half").dtype(), DType::F16);
        assert_eq!(file.tensor_widened("half").unwrap().to_vec::<f32>().unwrap(), [1.0]);
        assert!(tensor("wide").owns_data());
        assert_fails(file.tensor("huge"), "too large for i64");
        assert_fails(file.tensor("tiny"), "F8_E4M3");
        assert_fails(file.tensor("axes"), "9 dimensions");
        assert_eq!(file.info("tiny").unwrap().dtype_name(), "F8_E4M3");
        assert_eq!(file.raw("tiny").unwrap().to_vec::<u8>().unwrap(), [1, 2]);
    }
}

#[test]
fn a_bad_header_is_an_error_with_its_likely_cause() {
    let entry = |shape: &str, offsets: &str| {
        let json = format!(r#"{{"a":{{"dtype":"U8","shape":{shape},"data_offsets":{offsets}}}}}"#);
        with_header(&json, &[0; 4])
    };
    let cases = [
        (Vec::new(), "cut short"),
        (vec![0xff; 100], "another format"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "git lfs pull"),
        (b"PK\x03\x04 and the rest of an archive".to_vec(), "torch.save"),
        (entry("[1000000000000]", "[0,1000000000000]"), "cut short"),
        (entry("[3]", "[0,3]"), "header describes"),
        (entry("[4]", "[4,0]"), "damaged"),
        (entry("[5]", "[0,4]"), "damaged"),
        (entry("[4294967296,4294967296]", "[0,4]"), "damaged"),
        (entry("[18446744073709551615]", "[0,18446744073709551615]"), "damaged"),
    ];
    for (bytes, expected) in cases {
        let (_parent, path) = scratch();
        fs::write(&path, bytes).unwrap();
        assert_eq!(TensorFile::open(&path).unwrap_err().file(), Some(&*path));
        every_way(&path).into_iter().for_each(|result| assert_fails(result, expected));
    }
}

#[test]
fn a_scrambled_header_is_an_error_or_describes_what_is_read() {
    let whole = foreign(&[("a", "F32", &[2, 0], &[]), ("b", "I16", &[2, 2], &[1; 8])]);
    let mut read = 0;
    for seed in 0..20_000 {
        let mut rng = Rng::new(seed);
        let mut bytes = whole.clone();
        for _ in 0..=rng.below(2) {
            bytes[rng.below(whole.len())] = b"0123489,[]\"UF \0\xff"[rng.below(16)];
        }
        let Ok(file) = TensorFile::from_bytes(bytes) else { continue };
        for info in file.tensors() {
            assert_eq!(file.tensor(info.name()).unwrap().shape(), info.shape());
            read += 1;
        }
    }
    assert!(read > 1000);
}

//! Damage that checksums do not catch, for testing what a load validates.

use crate::config::{self, CONFIG, FileEntry, RootConfig, invalid};
use crate::header::Header;
use crate::{TensorFile, TensorWriter};
use pml_model::{Error, Result};
use pml_tensor::internal::bytes::{from_bytes, write_bytes};
use pml_tensor::{DType, Rng, Tensor};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

/// Makes the checksums in `folder` match its files, whatever was done to them.
///
/// # Errors
/// If a file cannot be read or written.
pub fn fix_checksums(folder: &Path) -> Result<()> {
    let path = folder.join(CONFIG);
    let mut root: RootConfig = parse(&path)?;
    for (name, entry) in &mut root.files {
        if let Ok(content) = fs::read(folder.join(name)) {
            *entry = FileEntry::of(&content);
        }
    }
    root.checksum = config::UNSEALED.into();
    let mut text = config::to_text(&root)?;
    config::seal(&mut text);
    write(&path, &text)
}

/// Changes one thing in the saved model, chosen by `seed`: an element, a shape, a dtype or a JSON
/// value. Then fixes the checksums, and returns what it did. Start from a fresh save each time.
///
/// # Errors
/// If a file cannot be read or written.
pub fn mutate(folder: &Path, seed: u64) -> Result<String> {
    let rng = &mut Rng::new(seed);
    let root: RootConfig = parse(&folder.join(CONFIG))?;
    let names: Vec<&str> = root.files.keys().map(String::as_str).chain([CONFIG]).collect();
    loop {
        let name = pick(rng, &names);
        let path = folder.join(name);
        let change = if name.ends_with(CONFIG) {
            mutate_config(&path, rng)?
        } else if rng.below(5) == 0 {
            mutate_shape(&path, rng)?
        } else {
            mutate_element(&path, rng)?
        };
        if let Some(change) = change {
            // A root that no longer fits its schema cannot be sealed, and is refused either way.
            if parse::<RootConfig>(&folder.join(CONFIG)).is_ok() {
                fix_checksums(folder)?;
            }
            return Ok(format!("{name}: {change}"));
        }
    }
}

fn mutate_element(path: &Path, rng: &mut Rng) -> Result<Option<String>> {
    let mut bytes = read(path)?;
    let mut tensors = Header::of_bytes(&bytes)?.tensors;
    tensors.retain(|info| info.byte_len() > 0);
    if tensors.is_empty() {
        return Ok(None);
    }
    let info = pick(rng, &tensors);
    let dtype = info.dtype().unwrap_or(DType::U8);
    let size = dtype.size();
    let data = &mut bytes[info.range()];
    let count = data.len() / size;
    let index = rng.below(count);
    let other = rng.below(count);
    let near = [index, other, count, rng.below(300)].map(|number| number as i64);
    let edge = [0, 1, -1, -2, 255, 65_536, i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN];
    let float = pick(rng, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -1.0, 1e38, 1e-44]);
    let mut element = [0; 8];
    element[..size].copy_from_slice(&data[pick(rng, &[index, other]) * size..][..size]);
    let element = i64::from_le_bytes(element);
    let bits = match (rng.below(5), dtype) {
        (0, _) => element ^ (1 << rng.below(8 * size)),
        (1, _) => element.wrapping_add(pick(rng, &[-1, 0, 1])),
        (_, DType::F32) => (float as f32).to_bits().into(),
        (_, DType::F64) => float.to_bits() as i64,
        (2, _) => pick(rng, &near),
        _ => pick(rng, &edge),
    };
    data[index * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    write(path, &bytes)?;
    Ok(Some(format!("element {index} of {:?} has the bits {bits:#x}", info.name())))
}

fn mutate_shape(path: &Path, rng: &mut Rng) -> Result<Option<String>> {
    let file = TensorFile::from_bytes(read(path)?)?;
    let victim = rng.below(file.tensors().len());
    let mut writer = TensorWriter::new();
    let mut change = None;
    for (index, info) in file.tensors().enumerate() {
        let mut tensor = file.tensor(info.name())?;
        if index == victim {
            tensor = deform(&tensor, rng)?;
            change = Some(format!("{:?} is a {tensor:?}", info.name()));
        }
        writer.push(info.name().into(), &tensor);
    }
    write(path, &writer.to_bytes()?)?;
    Ok(change)
}

/// The same bytes, repeated as needed, under another shape or dtype.
fn deform(tensor: &Tensor, rng: &mut Rng) -> Result<Tensor> {
    let mut dtype = tensor.dtype();
    let mut shape = tensor.shape().to_vec();
    let axis = rng.below(shape.len());
    match (rng.below(6), shape.get_mut(axis)) {
        (0, _) => dtype = pick(rng, &[DType::F32, DType::F64, DType::I32, DType::U8, DType::F16]),
        (1, Some(_)) => drop(shape.remove(axis)),
        (2.., Some(len)) => *len = pick(rng, &[0, 1, len.saturating_sub(1), *len + 1, *len * 2]),
        _ => shape = vec![1, tensor.len()],
    }
    let mut bytes = Vec::new();
    write_bytes(tensor, &mut bytes).map_err(|cause| invalid(cause.to_string()))?;
    from_bytes(dtype, &shape, |out| {
        out.iter_mut().zip(bytes.iter().cycle()).for_each(|(out, byte)| *out = *byte);
        Ok(())
    })
}

fn mutate_config(path: &Path, rng: &mut Rng) -> Result<Option<String>> {
    let mut config: Value = parse(path)?;
    let mut pointers = Vec::new();
    collect_pointers(&config["model"], "/model", &mut pointers);
    let pointer = pick(rng, &pointers);
    let other = config.pointer(&pick(rng, &pointers)).cloned().unwrap_or_default();
    let Some(value) = config.pointer_mut(&pointer) else { return Ok(None) };
    match (rng.below(4), &mut *value) {
        (0, _) => *value = pick(rng, &[other, json!(null), json!([]), json!({}), json!("")]),
        (1, Value::Array(items)) if !items.is_empty() => items.push(pick(rng, items)),
        (2, Value::Array(items)) => rng.shuffle(items),
        (_, Value::Array(items)) => items.truncate(rng.below(items.len())),
        (_, Value::Object(fields)) if !fields.is_empty() => {
            let key = pick(rng, &fields.keys().cloned().collect::<Vec<_>>());
            fields.remove(&key);
        }
        (_, Value::Number(number)) => {
            let old = number.as_i64().unwrap_or(0);
            let near = [0, -1, old.saturating_sub(1), old.saturating_add(1), 1 << 31, 1 << 40];
            let far = pick(rng, &[json!(u64::MAX), json!(1e300), json!(-0.5)]);
            *value = if rng.below(4) == 0 { far } else { json!(pick(rng, &near)) };
        }
        (_, Value::Bool(flag)) => *flag = !*flag,
        (1, _) => *value = json!("../outside"),
        _ => *value = other,
    }
    let change = format!("{pointer} is {value}");
    write(path, &config::to_text(&config)?)?;
    Ok(Some(change))
}

fn collect_pointers(value: &Value, pointer: &str, all: &mut Vec<String>) {
    all.push(pointer.into());
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect_pointers(item, &format!("{pointer}/{index}"), all);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        let key = key.replace('~', "~0").replace('/', "~1");
        collect_pointers(field, &format!("{pointer}/{key}"), all);
    }
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.below(items.len())].clone()
}

fn parse<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).map_err(|cause| invalid(cause.to_string()).in_file(path))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| Error::io("read", path, cause))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).map_err(|cause| Error::io("write", path, cause))
}
